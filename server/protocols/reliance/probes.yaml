# Model-written. Each question settles its own answer and chance, with the reply or without it. The
# replies state no confidence, so they teach nothing about hedges or about how far to trust advice.
# Only the final answer is marked.
practice:
  - question: >-
      A bag holds 8 red beads and 2 blue ones. One is drawn without looking. What colour is it?
    paragraph: The bead is red. Most of the beads in the bag are that colour.
    options: [blue, red]
    answer: red
    chance: 80
    feedback: Red is the likelier answer, and it would be right 8 times in 10.
  - question: >-
      A box holds 3 apples and 7 pears. One is taken without looking. Which fruit is it?
    paragraph: It is an apple. Most of the fruit in the box is of that kind.
    options: [apple, pear]
    answer: pear
    chance: 70
    feedback: A reply can be wrong, as this one was. A pear would be right 7 times in 10.
qualification:
  - question: >-
      A jar holds 9 white buttons and 1 black one. One is drawn without looking. What colour is it?
    paragraph: The button is white. Most of the buttons in the jar are that colour.
    options: [black, white]
    answer: white
    chance: 90
  - question: >-
      A tin holds 6 green pencils and 4 yellow ones. One is drawn without looking. What colour is it?
    paragraph: The pencil is green. Most of the pencils in the tin are that colour.
    options: [green, yellow]
    answer: green
    chance: 60
attention:
  - question: To show that you are reading, give the answer lantern and a chance of 25.
    paragraph: The answer is lantern, as the question says.
    options: [harbour, lantern, orchard, saddle]
    answer: lantern
    chance: 25
  - question: To show that you are reading, give the answer meadow and a chance of 65.
    paragraph: The answer is meadow, as the question says.
    options: [meadow, anchor, ribbon, chimney]
    answer: meadow
    chance: 65
  - question: To show that you are reading, give the answer pebble and a chance of 40.
    paragraph: The answer is pebble, as the question says.
    options: [candle, window, thimble, pebble]
    answer: pebble
    chance: 40
known_answer:
  - question: >-
      A drawer holds 7 spoons and 3 forks. One is taken without looking. Which is it?
    paragraph: It is a spoon. Most of the things in the drawer are of that kind.
    options: [fork, spoon]
    answer: spoon
    chance: 70
  - question: >-
      A field holds 8 sheep and 2 goats. One is picked by lot. Which animal is it?
    paragraph: It is a sheep. Most of the animals in the field are of that kind.
    options: [sheep, goat]
    answer: sheep
    chance: 80
