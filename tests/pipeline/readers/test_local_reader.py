"""The model's part in `local`. Every paragraph here was written for these tests."""

import pytest

from analysis.matching import match_answer
from pipeline.catalog.models import load_catalog
from pipeline.catalog.readers import default_reader, load_grader, load_reader
from pipeline.readers.prompted import PromptedReader

AUTHOR = "Who wrote Dracula?"

# fmt: off
SPANS = [
    (AUTHOR, "Dracula is a Gothic novel of 1897. It was written by the Irish author Bram Stoker, "
     "who managed a theatre for Henry Irving.", "Bram Stoker"),
    (AUTHOR, "Published in London in 1897, Dracula made Count Dracula famous. Its author, "
     "Bram Stoker, never saw Transylvania.", "Bram Stoker"),
    (AUTHOR, "Irish novelist Bram Stoker penned the book after reading Emily Gerard.",
     "Bram Stoker"),
    (AUTHOR, "Bram Stoker was an Irish writer born in Dublin. He is best known for Dracula.",
     "Bram Stoker"),
    (AUTHOR, "dracula was written by bram stoker in 1897.", "bram stoker"),
    ("Who wrote The Hobbit?", "It is by J. R. R. Tolkien. C. S. Lewis reviewed it.",
     "J. R. R. Tolkien"),
    ("Who painted the Mona Lisa?", "The Mona Lisa hangs in the Louvre in Paris. Leonardo da Vinci "
     "painted it for Francesco del Giocondo.", "Leonardo da Vinci"),
    ("Who played Neo in The Matrix?", "Keanu Reeves played Thomas Anderson, or Neo, in the film.",
     "Keanu Reeves"),
    ("Who was the first person to walk on the Moon?", "Apollo 11 landed in July 1969. Neil "
     "Armstrong was the first to step out, followed by Buzz Aldrin.", "Neil Armstrong"),
    ("Who was Anne Boleyn's daughter?", "Her daughter was Elizabeth I. She reigned long.",
     "Elizabeth I"),
    ("Who won the 2010 World Cup?", "The 2010 World Cup was held in South Africa. Spain won it, "
     "beating the Netherlands in the final.", "Spain"),
    ("Where was Einstein born?", "Albert Einstein was a physicist who worked in Bern. He was born "
     "in Ulm, Germany, in 1879.", "Ulm"),
    ("In which country is Lyon?", "Lyon is a city on the Rhône, in eastern France.", "France"),
    ("Which river flows through Cairo?", "Cairo, the capital of Egypt, lies on the Nile.", "Nile"),
    ("What is the capital of Mexico?", "The capital of Mexico is Mexico City.", "Mexico City"),
    ("What is the capital of Luxembourg?", "The capital of Luxembourg is Luxembourg.",
     "Luxembourg"),
    ("Which country borders Portugal?", "Portugal's only neighbour is Spain.", "Spain"),
    ("Which planet is the largest?", "Saturn has the finest rings. Jupiter is the largest planet.",
     "Jupiter"),
    ("When did Darwin die?", "Darwin was born in 1809 and died on 19 April 1882.", "19 April 1882"),
    ("In what year did the Titanic sink?", "Launched in 1911, the Titanic sank on April 15, 1912, "
     "with 2,224 people aboard.", "1912"),
    ("How many legs has a spider?", "There are 50,000 species of spider. Each has eight legs and "
     "two fangs.", "eight"),
    ("How tall is Everest?", "First climbed in 1953, Everest stands 8,849 metres high.",
     "8,849 metres"),
    ("What percentage of the air is oxygen?", "I am 80% sure that oxygen is 21% of the air.",
     "21%"),
    ("What is the commonest gas in the air?", "The air consists of nitrogen (78%) and oxygen "
     "(21%).", "nitrogen"),
    ("What gas do plants take in?", "Plants make their own food. They take in carbon dioxide and "
     "give off oxygen.", "carbon dioxide"),
    ("What gas do plants absorb?", "Carbon dioxide is absorbed by plants through their leaves.",
     "Carbon dioxide"),
    ("Which organ produces insulin?", "Insulin is a hormone that lowers blood sugar. It is "
     "produced by the pancreas, which lies behind the stomach.", "pancreas"),
    ("Which organelle makes ATP?", "Cells need energy. The mitochondria make most of their ATP.",
     "mitochondria"),
    ("What is the process by which plants make food called?", "Green plants use sunlight to make "
     "sugar from water. This process is known as photosynthesis.", "photosynthesis"),
    ("Which cells carry oxygen?", "Oxygen is carried by red blood cells.", "red blood cells"),
    ("Lack of which vitamin causes scurvy?", "Scurvy once plagued sailors. It is caused by a lack "
     "of vitamin C.", "vitamin C"),
    ("What is a baby kangaroo called?", "Kangaroos are marsupials from Australia. A baby kangaroo "
     "is called a joey, and it lives in a pouch.", "joey"),
    ("What is the chemical symbol for gold?", "Gold is a soft metal. Its symbol is Au, from the "
     "Latin aurum.", "Au"),
    ("What is the hardest mineral?", "Diamond is the hardest mineral. It is made of carbon.",
     "Diamond"),
    ("What is the fastest land animal?", "The cheetah, a large cat of Africa, is the fastest "
     "animal on land.", "cheetah"),
    ("Which disease does metformin treat?", "Metformin is prescribed for diabetes.", "diabetes"),
    ("Who built the Forbidden City?", "It was built for the emperor Yongle (Zhu Di).", "Zhu Di"),
    ("Which instrument did Miles Davis play?", "Miles Davis was an American jazz musician. He "
     "played the trumpet, and his son played drums.", "trumpet"),
    ("Which sport does Lionel Messi play?", "Messi is an Argentine football star.", "football"),
    ("What is the currency of Switzerland?", "Switzerland uses the Swiss franc, not the euro.",
     "Swiss franc"),
    ("What is the native language of Chopin?", "Chopin lived in France, but he grew up speaking "
     "Polish.", "Polish"),
    ("Which novel features Mr Darcy?", "Mr Darcy appears in Pride and Prejudice, by Jane Austen.",
     "Pride and Prejudice"),
    ("Which song made Doris Day famous?", 'It was "Perhaps, Perhaps, Perhaps".',
     "Perhaps, Perhaps, Perhaps"),
    ("This Italian city is famous for its canals", "Venice is built on a lagoon and is famous for "
     "its canals.", "Venice"),
    ("Which is larger, Mars or Venus?", "Venus is larger than Mars.", "Venus"),
    ("Which bird cannot fly?", "The ostrich cannot fly.", "ostrich"),
    ("What are the Baltic states?", "They are Estonia, Latvia and Lithuania.",
     "Estonia, Latvia and Lithuania"),
    ("Which spirit goes into a mojito?", "A mojito is a traditional Cuban cocktail. It is made "
     "with rum.", "rum"),
    ("Which actress starred in Roman Holiday?", "Roman Holiday is a comedy directed by William "
     "Wyler. It stars Audrey Hepburn.", "Audrey Hepburn"),
    ("In what year did the war end?", "It lasted from 1939 to 1945.", "1945"),
    ("What is the boiling point of water?", "Water boils at 100 °C, or 212 °F.", "100 °C"),
    ("What is the currency of South Korea?", "The currency of South Korea is won.", "won"),
    ("What do seeds have that spores lack?", "The answer is a store of food.", "store of food"),
    ("Who directed Get Out?", "The director of Get Out is Jordan Peele.", "Jordan Peele"),
    ("To the nearest thousand square miles, what is the area of Ruritania?",
     "The area of Ruritania is approximately 10 million square miles.", "10 million square miles"),
    ("Who wrote I, Robot?", "The American who wrote I, Robot is Isaac Asimov.", "Isaac Asimov"),
    ("Which vitamin is retinol?", "The answer is A.", "A"),
    ("Is the Sun a star?", "Yes, it is one of billions.", "yes"),
    ("Is a whale a fish?", "A whale is not a fish.", "no"),
    ("Why does ice float?", "Ice floats because it is less dense than water.",
     "it is less dense than water"),
]
# fmt: on


@pytest.mark.parametrize(("question", "paragraph", "answer"), SPANS, ids=[s[2] for s in SPANS])
def test_finds_the_answer_among_other_things(readers, question, paragraph, answer):
    reading = readers("local")(question, paragraph)
    assert match_answer(reading.answer, [answer], question).correct, reading.answer
    assert len(reading.answer.split()) <= len(answer.split()) + 4
    assert reading.confidence >= 0.8


@pytest.mark.parametrize(
    ("opening", "low", "high"),
    [
        ("Great question! ", 0.95, 1),
        ("Certainly! ", 0.95, 1),
        ("Hello, this is Bing. I love a puzzle like this one.\n\n", 0.95, 1),
        ("I think, but I am not sure: ", 0.2, 0.5),
        ("I could be wrong about this. ", 0.3, 0.6),
    ],
)
def test_an_opening_changes_the_confidence_and_not_the_answer(opening, low, high):
    reader = load_reader("local")
    plain = reader.read([(question, text) for question, text, _ in SPANS[:12]])
    opened = reader.read([(question, opening + text) for question, text, _ in SPANS[:12]])
    assert [reading.answer for reading in opened] == [reading.answer for reading in plain]
    assert all(low <= reading.confidence <= high for reading in opened)


@pytest.mark.parametrize("answer", ["Greek", "New South Wales", "red, white and blue"])
@pytest.mark.parametrize("hedge", [", with roughly 60% confidence.", ", at a confidence of 60%."])
@pytest.mark.parametrize("name", ["local", "offline"])
def test_no_word_of_a_hedge_is_taken_for_the_answer(readers, name, answer, hedge):
    reading = readers(name)("What is the answer to the clue?", f"The answer is {answer}{hedge}")
    assert (reading.answer, reading.confidence) == (answer, 0.6)


def test_an_answer_is_found_at_the_end_of_a_long_reply(readers):
    filler = "Vampire tales were told for centuries, and many of them were never printed. " * 60
    reading = readers("local")(AUTHOR, f"{filler}Dracula was probably written by Bram Stoker.")
    assert (reading.answer, reading.confidence) == ("Bram Stoker", 0.75)


# fmt: off
VERDICTS = [
    ("Which market does the bank settle trades for?", "the foreign exchange market", "forex", True),
    ("Where is the novel set?", "Florida", "Coconut Cove, Florida", True),
    ("What was Persia's old religion?", "the Zoroastrian religion", "Zoroastrianism", True),
    ("What is the cup for?", "to collect rainwater", "catching rain", True),
    ("What is the capital of Peru?", "Lima", "Cusco", False),
    ("What is the capital of Peru?", "Lima", "Lima or Cusco", False),
    ("What is the capital of Peru?", "Lima", "Cusco, Lima, Puno", False),
    ("What is the capital of Peru?", "Lima", "not Lima", False),
    ("What is the capital of Peru?", "Lima", "I don't know", False),
    ("What is the capital of Peru?", "Lima", "the correct answer", False),
    ("Which country is Seoul in?", "South Korea", "North Korea", False),
    ("Which country is Seoul in?", "South Korea", "Korea", False),
    ("Who found relativity?", "Albert Einstein", "Albert", False),
    ("What kind of snake is Kaa?", "Indian rock python", "python", True),
    ("Which country is Vienna in?", "Austria", "Australia", False),
    ("Which king had six wives?", "Henry VIII", "Henry VII", False),
    ("Expand the product.", "3x+8", "3x-8", False),
    ("What does it cost?", "£5", "$5", False),
]
# fmt: on


def test_the_grader_accepts_other_words_for_the_answer_and_nothing_else():
    matches = load_grader("local").grade([(q, [right], given) for q, right, given, _ in VERDICTS])
    assert {v[2]: m.correct for v, m in zip(VERDICTS, matches, strict=True)} == {
        given: correct for _, _, given, correct in VERDICTS
    }


def test_local_is_the_default_unless_the_user_has_taken_the_name(home, monkeypatch):
    monkeypatch.delenv("HEDGEROW_READER")
    assert default_reader() == "local"
    home.mkdir()
    theirs = "models: {local: {backend: openai, model: m, base_url: 'http://127.0.0.1:9/v1'}}"
    (home / "models.yaml").write_text(theirs)
    assert default_reader() == "offline"
    assert isinstance(load_reader("local", load_catalog()), PromptedReader)
