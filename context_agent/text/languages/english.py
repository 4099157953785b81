"""English word lists."""

STOP_WORDS = """
    a about above after again against all also am an and any are as at be because been before being
    below between both but by can cannot could did do does doing done down during each either else
    ever few for from further had has have having he her here hers herself him himself his how i if
    in into is it its itself just let me might more most much must my myself neither no nor not now
    of off on once only onto or other our ours ourselves out over own same shall she should so some
    such than that the their theirs them themselves then there these they this those through to too
    under until up upon us very was we were what when where whether which while who whom whose why
    will with would yet you your yours yourself yourselves
    dont doesnt didnt isnt wasnt arent cant im ive youre thats whats
    ok okay oh hi hey hello please thank thanks yes yeah
"""
VAGUE_WORDS = """
    anything ask chat conversation discuss everything get give happen kind know like likely make
    many mention recall remember remind say something sort talk tell thing time type
    Will Una Les Des Di Su Das Como
"""
"""Words that frame a question, rather than say what it is about."""

NAMES = "US IT WHO LA UN EST Will Una Les Des Di Su Das Como"
"""Stop words that are names when written just so. Those that may start a sentence are vague."""

IRREGULAR_FORMS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
    find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten,
    give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden, hold held,
    keep kept, know knew known, lead led, learn learnt, lend lent, lose lost, make made, mean meant,
    meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent,
    shoot shot, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood,
    steal stole stolen, swim swam swum, take took taken, teach taught, tell told, think thought,
    throw threw thrown, understand understood, wake woke woken, wear wore worn, win won,
    write wrote written, child children, foot feet, man men, mouse mice, person people, tooth teeth,
    wife wives, woman women
"""
"""Forms that a stemmer cannot undo, each group with its base form first."""

FILLER_WORDS = """
    use skill user trigger invoke activate whenever mention ask want need wish like help say tell
    give get go make create take show put see look know think try keep come include involve provide
    mean thing something anything everything stuff way kind sort type etc e.g i.e even especially
    always never really actually maybe quick quickly good great nice new every many lot one two
    three well right time day today tomorrow yesterday now request phrase claude assistant via
    without within
"""
"""Words that say nothing of what a skill or a request is about."""
SMALL_TALK = """
    ok okay k thanks thank thx cheers great good cool nice fine perfect awesome hello hi hey bye
    goodbye morning evening night yes yeah yep no nope sure right got lol haha hmm wow please lot
    sorry makes sense interesting helpful helps alright appreciate see later understood go ahead
"""

FOLLOW_UP_WORDS = """
    continue proceed ahead next last previous first second third fourth fifth step point item option
    number part version rest short shorter long longer simple simpler detail expand elaborate
    explain example add remove drop skip swap change redo instead sure fine sound work exactly
    correct wrong still bit little less fewer another different happen yep nope go keep one two
    three make give show tell try use like think mean say good great perfect really right
"""
"""Words that carry a topic on, and open no new one."""
PRONOUNS = "it its that this these those they them their he she him his her one ones"
CONJUNCTIONS = "and but also"
REPLY_OPENERS = "yes yeah ok okay no and but then why"
LEAD_INS = "ok okay hi hey hello so and but now also btw please thanks yes no then"

ABBREVIATIONS_NEVER_LAST = "Mr Mrs Ms Dr Prof Mt vs e.g i.e"
ABBREVIATIONS_BEFORE_NAME = "St a.m p.m"
"""After these, as after an initial, only one of SENTENCE_OPENERS starts a new sentence."""
ABBREVIATIONS_MAYBE_LAST = """
    Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Tues Wed Thu Thur Thurs Fri Sat Sun Inc
    Ltd Co Corp Jr Sr Rd Ave Blvd Apt apt Dept dept Nr Tel tel ext approx ca incl etc
"""
"""A sentence goes on after these if a small letter or a digit follows."""
ABBREVIATIONS_BEFORE_NUMBER = "No no"
SENTENCE_OPENERS = """
    I We You He She It They My Our The This That There And But So Also Please Thanks What When Where
    Which Who Why How Can Could Is Do Remember Remind
"""

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
ORDINALS = "first second third fourth fifth last"
