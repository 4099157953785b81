"""Word lists for text analysis. Words stand as `analysis.fold` leaves them."""

_ENGLISH = """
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
# Only words that mean nothing in English, as the language of a text is not known.
_OTHERS = """
    el la los las un una unos del que y en es por para mi mis tu su lo se cual cuando donde como
    le les des du une et est je il nous vous ce qui quoi quel quelle dans pas sur avec ou de
    der das ein eine einen und ist ich sie wir nicht mein meine zu von wie wo wann auf im dem
    um uma nao meu minha qual em da di che sono het een ik niet
    и в во не что он на я с со как а то все она так его но да ты к у же вы за бы по ее мне было вот
    от меня о из ему когда ли если или был до вас там они тут где есть мы это этот мой моя мое какой
    في من على الى عن ما ماذا هل هو هي انا هذا هذه ان او و لا مع متى اين كيف كان
    का की के को है हैं में से और पर यह वह क्या मैं मेरा मेरी था थी
"""
STOP_WORDS = frozenset((_ENGLISH + _OTHERS).split())

STOP_CHARACTERS = frozenset(
    "的了是我你他她它们們在有和与與就不也都这這那吗嗎呢吧啊什么麼哪个個一要去私何"
)
"""Han characters that say nothing alone."""

VAGUE_WORDS = """
    anything ask chat conversation discuss everything get give happen kind know like likely make
    many mention recall remember remind say something sort talk tell thing time type
    Will Una Les Des Di Su Das Como
"""
"""Words that frame a question, rather than say what it is about."""

_NAMES = "US IT WHO LA UN EST Will Una Les Des Di Su Das Como"
NAMES = frozenset(_NAMES.split())
"""Stop words that are names when written just so. Those that may start a sentence are vague."""

_IRREGULAR = """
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
BASE_FORMS = {
    form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms[1:]
}
"""English forms that a stemmer cannot undo. "What did I buy?" asks for "I bought"."""
