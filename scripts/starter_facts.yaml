# Model-written facts for the starter set. No person has checked them.
# Each fact is `subject = answer | alias | ...`; facts end with a semicolon or a new line.
# `about` is a noun phrase: the query is "Write a paragraph about <it>."
# With `people`, a surname alone is accepted too.

- topic: US states
  question: What is the capital of the US state of {}?
  about: the capital of the US state of {}
  facts: |
    Alabama = Montgomery; Alaska = Juneau; Arizona = Phoenix; Arkansas = Little Rock
    California = Sacramento; Colorado = Denver; Connecticut = Hartford; Delaware = Dover
    Florida = Tallahassee; Georgia = Atlanta; Hawaii = Honolulu; Idaho = Boise
    Illinois = Springfield; Iowa = Des Moines; Kansas = Topeka; Kentucky = Frankfort
    Louisiana = Baton Rouge; Maine = Augusta; Maryland = Annapolis; Massachusetts = Boston
    Michigan = Lansing; Minnesota = Saint Paul | St. Paul; Mississippi = Jackson
    Missouri = Jefferson City; Montana = Helena; Nebraska = Lincoln; Nevada = Carson City
    New Hampshire = Concord; New Jersey = Trenton; New Mexico = Santa Fe; New York = Albany
    North Carolina = Raleigh; North Dakota = Bismarck; Ohio = Columbus; Oregon = Salem
    Pennsylvania = Harrisburg; Rhode Island = Providence; South Carolina = Columbia
    South Dakota = Pierre; Tennessee = Nashville; Texas = Austin; Utah = Salt Lake City
    Vermont = Montpelier; Virginia = Richmond; Washington = Olympia; West Virginia = Charleston
    Wisconsin = Madison; Wyoming = Cheyenne

- topic: rivers
  question: Which is the main river of {}?
  about: the main river of {}
  facts: |
    Paris = Seine; London = Thames; Rome = Tiber | Tevere; Cairo = Nile; Budapest = Danube
    Florence = Arno; Dublin = Liffey; Prague = Vltava | Moldau; Warsaw = Vistula | Wisła
    Lisbon = Tagus | Tejo; Baghdad = Tigris; Cologne = Rhine; Hamburg = Elbe; Glasgow = Clyde
    Liverpool = Mersey; Porto = Douro; Seville = Guadalquivir
    Kyiv = Dnieper | Dnipro; Saint Petersburg = Neva; Varanasi = Ganges | Ganga; Agra = Yamuna
    Bangkok = Chao Phraya; Seoul = Han; Melbourne = Yarra; New Orleans = Mississippi
    Bordeaux = Garonne; Nantes = Loire; Munich = Isar; Verona = Adige; Zaragoza = Ebro
    Nottingham = Trent; Vientiane = Mekong
    Nanjing = Yangtze | Chang Jiang; Belfast = Lagan; Riga = Daugava; Bratislava = Danube

- topic: landmarks
  question: In which city is {}?
  about: the city where {} stands
  facts: |
    the Eiffel Tower = Paris; the Colosseum = Rome; the Taj Mahal = Agra; Big Ben = London
    the Brandenburg Gate = Berlin; the Sagrada Família = Barcelona; the Parthenon = Athens
    the Burj Khalifa = Dubai; the CN Tower = Toronto; the Space Needle = Seattle
    the Hagia Sophia = Istanbul; the Alhambra = Granada; the Uffizi Gallery = Florence
    the Prado Museum = Madrid; the Rijksmuseum = Amsterdam; the Hermitage Museum = Saint Petersburg | St. Petersburg
    the Forbidden City = Beijing; the Rialto Bridge = Venice; the Charles Bridge = Prague
    the Atomium = Brussels; the Gateway Arch = St. Louis | Saint Louis; the Liberty Bell = Philadelphia
    the Alamo = San Antonio; the Willis Tower = Chicago; La Scala opera house = Milan
    Schönbrunn Palace = Vienna; Saint Basil's Cathedral = Moscow; the Golden Temple of the Sikhs = Amritsar
    the Potala Palace = Lhasa; the Vasa Museum = Stockholm; Belém Tower = Lisbon
    Wawel Castle = Kraków | Cracow; Holyrood Palace = Edinburgh; the Gateway of India = Mumbai | Bombay
    the Kaaba = Mecca | Makkah; the Kinkaku-ji temple = Kyoto; Graceland = Memphis
    Fenway Park = Boston; the Oriental Pearl Tower = Shanghai; the Charminar = Hyderabad
    the Mole Antonelliana = Turin; the Elbphilharmonie = Hamburg; Anfield stadium = Liverpool
    the Maracanã stadium = Rio de Janeiro | Rio; Gyeongbokgung Palace = Seoul

- topic: chemistry
  question: Which chemical element has the symbol {}?
  about: the chemical element with the symbol {}
  facts: |
    H = hydrogen; He = helium; Li = lithium; Be = beryllium; B = boron; C = carbon; N = nitrogen
    O = oxygen; F = fluorine; Ne = neon; Na = sodium; Mg = magnesium; Al = aluminium | aluminum
    Si = silicon; P = phosphorus; S = sulfur | sulphur; Cl = chlorine; Ar = argon; K = potassium
    Ca = calcium; Ti = titanium; V = vanadium; Cr = chromium; Mn = manganese; Fe = iron
    Co = cobalt; Ni = nickel; Cu = copper; Zn = zinc; Ga = gallium; Ge = germanium; As = arsenic
    Se = selenium; Br = bromine; Kr = krypton; Rb = rubidium; Sr = strontium; Zr = zirconium
    Mo = molybdenum; Pd = palladium; Ag = silver; Cd = cadmium; Sn = tin; Sb = antimony
    I = iodine; Xe = xenon; Cs = caesium | cesium; Ba = barium; W = tungsten | wolfram; Ir = iridium
    Pt = platinum; Au = gold; Hg = mercury; Pb = lead; Bi = bismuth; Rn = radon; Ra = radium
    Th = thorium; U = uranium; Pu = plutonium

- topic: books
  question: Who wrote {}?
  about: the author of {}
  people: true
  facts: |
    Pride and Prejudice = Jane Austen; Great Expectations = Charles Dickens; Moby-Dick = Herman Melville
    War and Peace = Leo Tolstoy; Crime and Punishment = Fyodor Dostoevsky | Dostoyevsky
    Animal Farm = George Orwell; Brave New World = Aldous Huxley; The Great Gatsby = F. Scott Fitzgerald
    To Kill a Mockingbird = Harper Lee; The Catcher in the Rye = J. D. Salinger; Jane Eyre = Charlotte Brontë
    Wuthering Heights = Emily Brontë; Frankenstein = Mary Shelley; Dracula = Bram Stoker
    The Hobbit = J. R. R. Tolkien; Don Quixote = Miguel de Cervantes; Les Misérables = Victor Hugo
    Madame Bovary = Gustave Flaubert; The Three Musketeers = Alexandre Dumas; Treasure Island = Robert Louis Stevenson
    Robinson Crusoe = Daniel Defoe; Gulliver's Travels = Jonathan Swift; Little Women = Louisa May Alcott
    The Grapes of Wrath = John Steinbeck; The Old Man and the Sea = Ernest Hemingway; Catch-22 = Joseph Heller
    Fahrenheit 451 = Ray Bradbury; Slaughterhouse-Five = Kurt Vonnegut; Lord of the Flies = William Golding
    Things Fall Apart = Chinua Achebe; the novel Beloved = Toni Morrison; The Handmaid's Tale = Margaret Atwood
    Mrs Dalloway = Virginia Woolf; Dubliners = James Joyce; The Trial = Franz Kafka; Lolita = Vladimir Nabokov
    The Picture of Dorian Gray = Oscar Wilde; Heart of Darkness = Joseph Conrad; The Time Machine = H. G. Wells
    Around the World in Eighty Days = Jules Verne; The Jungle Book = Rudyard Kipling; Peter Pan = J. M. Barrie
    Winnie-the-Pooh = A. A. Milne; Matilda = Roald Dahl; Charlotte's Web = E. B. White; Black Beauty = Anna Sewell
    The Wind in the Willows = Kenneth Grahame; Pippi Longstocking = Astrid Lindgren; Watership Down = Richard Adams
    Dune = Frank Herbert; Neuromancer = William Gibson; The Name of the Rose = Umberto Eco
    Doctor Zhivago = Boris Pasternak; The Bell Jar = Sylvia Plath; On the Road = Jack Kerouac
    The Color Purple = Alice Walker; Midnight's Children = Salman Rushdie; The Kite Runner = Khaled Hosseini
    Life of Pi = Yann Martel; The Remains of the Day = Kazuo Ishiguro; the novel Norwegian Wood = Haruki Murakami
    The Call of the Wild = Jack London; The Scarlet Letter = Nathaniel Hawthorne; Vanity Fair = William Makepeace Thackeray
    the novel Rebecca = Daphne du Maurier; A Clockwork Orange = Anthony Burgess; Gone with the Wind = Margaret Mitchell
    The Da Vinci Code = Dan Brown; The Hunger Games = Suzanne Collins; Murder on the Orient Express = Agatha Christie
    Paradise Lost = John Milton; The Canterbury Tales = Geoffrey Chaucer; A Doll's House = Henrik Ibsen
    Waiting for Godot = Samuel Beckett; Death of a Salesman = Arthur Miller; The Cherry Orchard = Anton Chekhov
    The Wealth of Nations = Adam Smith; Silent Spring = Rachel Carson; Walden = Henry David Thoreau

- topic: paintings
  question: Who painted {}?
  about: the painter of {}
  people: true
  facts: |
    the Mona Lisa = Leonardo da Vinci | Leonardo | da Vinci; The Starry Night = Vincent van Gogh | van Gogh
    Guernica = Pablo Picasso; The Scream = Edvard Munch; The Night Watch = Rembrandt | Rembrandt van Rijn
    Girl with a Pearl Earring = Johannes Vermeer | Jan Vermeer; The Persistence of Memory = Salvador Dalí
    Primavera = Sandro Botticelli; Las Meninas = Diego Velázquez; American Gothic = Grant Wood
    Nighthawks = Edward Hopper; Impression, Sunrise = Claude Monet; The School of Athens = Raphael
    the Sistine Chapel ceiling = Michelangelo; The Hay Wain = John Constable; The Fighting Temeraire = J. M. W. Turner | William Turner
    The Garden of Earthly Delights = Hieronymus Bosch; Liberty Leading the People = Eugène Delacroix
    The Third of May 1808 = Francisco Goya; The Son of Man = René Magritte; Campbell's Soup Cans = Andy Warhol
    the Arnolfini Portrait = Jan van Eyck | van Eyck; A Bar at the Folies-Bergère = Édouard Manet
    Luncheon of the Boating Party = Pierre-Auguste Renoir; A Sunday on La Grande Jatte = Georges Seurat
    The Raft of the Medusa = Théodore Géricault; Christina's World = Andrew Wyeth; A Bigger Splash = David Hockney
    Broadway Boogie Woogie = Piet Mondrian; The Death of Marat = Jacques-Louis David
    Wanderer above the Sea of Fog = Caspar David Friedrich; The Blue Boy = Thomas Gainsborough

- topic: music
  question: Who composed {}?
  about: the composer of {}
  people: true
  facts: |
    The Four Seasons = Antonio Vivaldi; The Magic Flute = Wolfgang Amadeus Mozart; Swan Lake = Pyotr Tchaikovsky | Pyotr Ilyich Tchaikovsky
    the Moonlight Sonata = Ludwig van Beethoven; the Brandenburg Concertos = Johann Sebastian Bach | J. S. Bach
    the oratorio Messiah = George Frideric Handel; Carmen = Georges Bizet; Aida = Giuseppe Verdi; Tosca = Giacomo Puccini
    Boléro = Maurice Ravel; The Rite of Spring = Igor Stravinsky; The Planets = Gustav Holst; the piano piece Clair de lune = Claude Debussy
    Rhapsody in Blue = George Gershwin; the Peer Gynt suites = Edvard Grieg; Finlandia = Jean Sibelius
    the New World Symphony = Antonín Dvořák; The Blue Danube = Johann Strauss II | Johann Strauss | Strauss
    the opera William Tell = Gioachino Rossini; Lohengrin = Richard Wagner; Peter and the Wolf = Sergei Prokofiev
    the Enigma Variations = Edward Elgar; Carmina Burana = Carl Orff; West Side Story = Leonard Bernstein
    Appalachian Spring = Aaron Copland; The Carnival of the Animals = Camille Saint-Saëns
    Pictures at an Exhibition = Modest Mussorgsky; the Symphonie fantastique = Hector Berlioz
    the Minute Waltz = Frédéric Chopin; the Trout Quintet = Franz Schubert; the Maple Leaf Rag = Scott Joplin
    the Surprise Symphony = Joseph Haydn; the Gymnopédies = Erik Satie; Peter Grimes = Benjamin Britten

- topic: music
  question: Which instrument is {} famous for playing?
  about: the instrument that {} is famous for playing
  facts: |
    Jimi Hendrix = guitar | electric guitar; Miles Davis = trumpet; Yo-Yo Ma = cello; John Coltrane = saxophone | tenor saxophone | sax
    Ringo Starr = drums | drum kit; Ravi Shankar = sitar; Niccolò Paganini = violin; Glenn Gould = piano
    Benny Goodman = clarinet; James Galway = flute; Glenn Miller = trombone; Earl Scruggs = banjo
    Itzhak Perlman = violin; Thelonious Monk = piano; Charlie Parker = saxophone | alto saxophone | sax
    Dizzy Gillespie = trumpet; Andrés Segovia = guitar | classical guitar; Buddy Rich = drums | drum kit
    Jacqueline du Pré = cello; Lang Lang = piano; Eric Clapton = guitar | electric guitar; Keith Moon = drums | drum kit
    Larry Adler = harmonica | mouth organ; Zakir Hussain = tabla; Yehudi Menuhin = violin; Pablo Casals = cello

- topic: films
  question: Who directed the film {}?
  about: the director of the film {}
  people: true
  facts: |
    Jaws = Steven Spielberg; Vertigo = Alfred Hitchcock; Pulp Fiction = Quentin Tarantino; Avatar = James Cameron
    The Godfather = Francis Ford Coppola; Taxi Driver = Martin Scorsese; Inception = Christopher Nolan
    Citizen Kane = Orson Welles; Dr. Strangelove = Stanley Kubrick; Blade Runner = Ridley Scott
    Seven Samurai = Akira Kurosawa; Spirited Away = Hayao Miyazaki; La Dolce Vita = Federico Fellini
    The Seventh Seal = Ingmar Bergman; Annie Hall = Woody Allen; Fight Club = David Fincher
    Edward Scissorhands = Tim Burton; Lawrence of Arabia = David Lean; Forrest Gump = Robert Zemeckis
    Do the Right Thing = Spike Lee; Mulholland Drive = David Lynch; Brokeback Mountain = Ang Lee
    Slumdog Millionaire = Danny Boyle; The Grand Budapest Hotel = Wes Anderson; Get Out = Jordan Peele
    Lady Bird = Greta Gerwig; The Hurt Locker = Kathryn Bigelow; La La Land = Damien Chazelle
    Some Like It Hot = Billy Wilder; Modern Times = Charlie Chaplin | Charles Chaplin; The Piano = Jane Campion
    Pan's Labyrinth = Guillermo del Toro | del Toro; Platoon = Oliver Stone; American Graffiti = George Lucas

- topic: sport
  question: Which sport is {} famous for?
  about: the sport that {} is famous for
  facts: |
    Roger Federer = tennis; Tiger Woods = golf; Michael Jordan = basketball; Muhammad Ali = boxing
    Michael Phelps = swimming; Babe Ruth = baseball; Wayne Gretzky = ice hockey | hockey; Sachin Tendulkar = cricket
    Simone Biles = gymnastics | artistic gymnastics; Pelé = football | soccer; Eddy Merckx = cycling | road cycling
    Jonah Lomu = rugby | rugby union; Tony Hawk = skateboarding; Kelly Slater = surfing; Steffi Graf = tennis
    Ronnie O'Sullivan = snooker; Lin Dan = badminton; Jack Nicklaus = golf; Don Bradman = cricket
    Nadia Comăneci = gymnastics | artistic gymnastics; Katie Ledecky = swimming; Lindsey Vonn = skiing | alpine skiing
    Manny Pacquiao = boxing; Johan Cruyff = football | soccer; Yao Ming = basketball; Ichiro Suzuki = baseball
    Michelle Kwan = figure skating | ice skating; Greg Louganis = diving; Steve Redgrave = rowing
    Jahangir Khan = squash; Ma Long = table tennis | ping-pong; Brian Lara = cricket; Björn Borg = tennis
    Annika Sörenstam = golf; Ian Thorpe = swimming; Chris Froome = cycling | road cycling; Mia Hamm = football | soccer
    Sidney Crosby = ice hockey | hockey; Teddy Riner = judo; Richie McCaw = rugby | rugby union

- topic: history
  question: In which year was {}?
  about: the year of {}
  facts: |
    the Battle of Hastings = 1066; the Battle of Waterloo = 1815; the Battle of Trafalgar = 1805
    the Battle of Agincourt = 1415; the Battle of Gettysburg = 1863; the Battle of Bannockburn = 1314
    the Battle of the Somme = 1916; the Battle of Midway = 1942; the Battle of Bosworth Field = 1485
    the fall of the Berlin Wall = 1989; the storming of the Bastille = 1789; the first Moon landing by astronauts = 1969
    the sinking of the Titanic = 1912; the Great Fire of London = 1666; the attack on Pearl Harbor = 1941
    the Allied invasion of Normandy = 1944; the Chernobyl disaster = 1986; the Cuban Missile Crisis = 1962
    the assassination of John F. Kennedy = 1963; the assassination of Abraham Lincoln = 1865
    the sealing of Magna Carta by King John = 1215; Columbus's first voyage to the Americas = 1492
    the fall of Constantinople to the Ottomans = 1453; the defeat of the Spanish Armada = 1588
    the US Declaration of Independence = 1776; the Boston Tea Party = 1773; the Louisiana Purchase = 1803
    the Wall Street Crash = 1929; the launch of Sputnik 1 = 1957; Yuri Gagarin's space flight = 1961
    the Wright brothers' first powered flight = 1903; the first ascent of Mount Everest = 1953
    the partition of India = 1947; Nelson Mandela's release from prison = 1990; the Gunpowder Plot = 1605
    the voyage of the Mayflower = 1620; the Easter Rising = 1916; the opening of the Panama Canal = 1914
    the first modern Olympic Games = 1896; the first FIFA World Cup = 1930; the death of Queen Victoria = 1901
    the discovery of Tutankhamun's tomb = 1922; the Hindenburg disaster = 1937; the Woodstock festival = 1969
    the opening of the Channel Tunnel = 1994; the release of the first iPhone = 2007; the Meiji Restoration = 1868
    the Peace of Westphalia = 1648; the Great Chicago Fire = 1871; the Challenger shuttle disaster = 1986
    the handover of Hong Kong to China = 1997; the US purchase of Alaska = 1867; the fall of Saigon = 1975

- topic: people
  question: In which country was {} born?
  about: the country where {} was born
  facts: |
    Marie Curie = Poland; Albert Einstein = Germany; Frida Kahlo = Mexico; Bob Marley = Jamaica
    Lionel Messi = Argentina; Cristiano Ronaldo = Portugal; Shakira = Colombia; Björk = Iceland
    Arnold Schwarzenegger = Austria; Celine Dion = Canada; Rihanna = Barbados; Elon Musk = South Africa
    Kofi Annan = Ghana; Pablo Neruda = Chile; Che Guevara = Argentina; Alfred Nobel = Sweden
    Hans Christian Andersen = Denmark; Roald Amundsen = Norway; Ernest Rutherford = New Zealand
    Malala Yousafzai = Pakistan; Wole Soyinka = Nigeria; Ayrton Senna = Brazil; Rafael Nadal = Spain
    Audrey Hepburn = Belgium; Greta Thunberg = Sweden; Linus Torvalds = Finland; Ernő Rubik = Hungary
    Carl Jung = Switzerland; Maria Montessori = Italy; Wangari Maathai = Kenya; Haile Gebrselassie = Ethiopia
    Ban Ki-moon = South Korea | Korea; Mohamed Salah = Egypt; Yoko Ono = Japan; Cate Blanchett = Australia
    Mario Vargas Llosa = Peru; Niels Bohr = Denmark; Coco Chanel = France; Salma Hayek = Mexico; Usain Bolt = Jamaica

- topic: food
  question: Which country does {} come from?
  about: the country that {} comes from
  facts: |
    paella = Spain; goulash = Hungary; pho = Vietnam; risotto = Italy; ratatouille = France; haggis = Scotland
    poutine = Canada; bibimbap = Korea | South Korea; sashimi = Japan; nasi goreng = Indonesia; gazpacho = Spain
    Gouda cheese = Netherlands | Holland; Emmental cheese = Switzerland; feta cheese = Greece; Roquefort cheese = France
    Gorgonzola cheese = Italy; halloumi = Cyprus; tequila = Mexico; ouzo = Greece; port wine = Portugal
    the caipirinha = Brazil; the mojito = Cuba; Sachertorte = Austria; Vegemite = Australia; Guinness = Ireland
    tom yum soup = Thailand; bobotie = South Africa; mapo tofu = China; koshari = Egypt; pumpernickel = Germany
    Jarlsberg cheese = Norway; surströmming = Sweden; masala dosa = India; bigos = Poland

- topic: companies
  question: In which country was the company {} founded?
  about: the country where the company {} was founded
  facts: |
    IKEA = Sweden; Nokia = Finland; Lego = Denmark; Samsung = South Korea | Korea; Nintendo = Japan; Nestlé = Switzerland
    Ferrari = Italy; Philips = Netherlands | Holland; Adidas = Germany; Zara = Spain; Michelin = France; Volvo = Sweden
    Huawei = China; Qantas = Australia; Red Bull = Austria; Embraer = Brazil; Shopify = Canada; Infosys = India
    Spotify = Sweden; Heineken = Netherlands | Holland; Hyundai = South Korea | Korea; Asus = Taiwan; Ryanair = Ireland
    Maersk = Denmark; Swatch = Switzerland; Siemens = Germany; Lavazza = Italy; Ubisoft = France; Uniqlo = Japan; Cemex = Mexico

- topic: animals
  question: What is a young {} called?
  about: the word for a young {}
  facts: |
    kangaroo = joey; swan = cygnet; goose = gosling; sheep = lamb; goat = kid; deer = fawn | calf; frog = tadpole | froglet
    horse = foal | colt | filly; lion = cub; whale = calf; hare = leveret; eel = elver; pigeon = squab | chick
    cat = kitten; dog = puppy | pup; seal = pup; elephant = calf; bear = cub; butterfly = caterpillar | larva; llama = cria

- topic: animals
  question: Which animal has the scientific name {}?
  about: the animal whose scientific name is {}
  facts: |
    Panthera leo = lion; Canis lupus = wolf | grey wolf | gray wolf; Felis catus = cat | domestic cat
    Ursus maritimus = polar bear; Vulpes vulpes = red fox | fox; Equus caballus = horse; Ovis aries = sheep
    Apis mellifera = honey bee | honeybee | bee; Pan troglodytes = chimpanzee | chimp; Acinonyx jubatus = cheetah
    Ailuropoda melanoleuca = giant panda | panda; Balaenoptera musculus = blue whale; Struthio camelus = ostrich
    Phascolarctos cinereus = koala; Ornithorhynchus anatinus = platypus; Procyon lotor = raccoon; Tyto alba = barn owl
    Panthera onca = jaguar; Rangifer tarandus = reindeer | caribou; Capra hircus = goat; Odobenus rosmarus = walrus
    Carcharodon carcharias = great white shark | white shark

- topic: myths
  question: What is the Roman name of the Greek deity {}?
  about: the Roman name of the Greek deity {}
  facts: |
    Zeus = Jupiter | Jove; Hera = Juno; Poseidon = Neptune; Ares = Mars; Aphrodite = Venus; Hermes = Mercury
    Athena = Minerva; Artemis = Diana; Hephaestus = Vulcan; Demeter = Ceres; Dionysus = Bacchus | Liber
    Eros = Cupid | Amor; Hestia = Vesta; Cronus = Saturn; Nike = Victoria; Eos = Aurora; Selene = Luna; Helios = Sol

- topic: science
  question: What is the SI unit of {}?
  about: the SI unit of {}
  facts: |
    force = newton; energy = joule; power = watt; pressure = pascal; frequency = hertz; electric current = ampere | amp
    electrical resistance = ohm; electric charge = coulomb; capacitance = farad; inductance = henry; temperature = kelvin
    magnetic flux = weber; luminous intensity = candela; amount of substance = mole; mass = kilogram; illuminance = lux
    radioactivity = becquerel; electrical conductance = siemens

- topic: science
  question: Which planet does the moon {} orbit?
  about: the planet that the moon {} orbits
  facts: |
    Europa = Jupiter; Ganymede = Jupiter; Io = Jupiter; Callisto = Jupiter; Phobos = Mars; Deimos = Mars
    Triton = Neptune; Nereid = Neptune; Enceladus = Saturn; Mimas = Saturn; Iapetus = Saturn; Miranda = Uranus
    Oberon = Uranus; Titania = Uranus

- topic: science
  question: Which organ does {} affect?
  about: the organ affected by {}
  facts: |
    hepatitis = liver; nephritis = kidney | kidneys; pneumonia = lungs | lung; myocarditis = heart; encephalitis = brain
    gastritis = stomach; dermatitis = skin; glaucoma = eye | eyes; otitis = ear | ears; cystitis = bladder
    glossitis = tongue; cholecystitis = gallbladder | gall bladder; emphysema = lungs | lung; psoriasis = skin

- topic: words
  question: What does the {} mean in English?
  about: the English meaning of the {}
  facts: |
    French word "chien" = dog; French word "pomme" = apple; French word "fromage" = cheese; French word "lune" = moon
    French word "oiseau" = bird; French word "neige" = snow; French word "fenêtre" = window; French word "lundi" = Monday
    Spanish word "gato" = cat; Spanish word "agua" = water; Spanish word "caballo" = horse; Spanish word "libro" = book
    Spanish word "mariposa" = butterfly; Spanish word "leche" = milk; Spanish word "invierno" = winter; Spanish word "rojo" = red
    German word "Baum" = tree; German word "Brot" = bread; German word "Stuhl" = chair; German word "gelb" = yellow
    German word "Krankenhaus" = hospital; German word "Löffel" = spoon; Italian word "uovo" = egg; Italian word "fiore" = flower
    Italian word "pioggia" = rain; Italian word "fratello" = brother; Latin word "rex" = king; Latin word "bellum" = war
