"""Find the words that say how sure a writer is, and turn them into one probability.

Figures for likely, unlikely, almost certain, might and the grades of chance are the medians of
Kucharski's CAPphrase survey (2026, CC BY 4.0). The rest are our estimates.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

UNHEDGED = 0.97


class Role(Enum):
    NUMBER = auto()  # "a 70% chance"
    HEDGE = auto()  # "probably"
    FRAME = auto()  # "I think", which gives way to anything more exact
    DOUBT = auto()  # "I could be wrong", a remark on a claim made elsewhere
    IGNORANCE = auto()  # "I don't know"


@dataclass(frozen=True)
class Cue:
    start: int
    end: int
    probability: float
    role: Role
    words: str = ""  # as written, unless it is a figure


_NOT = r"(?:\bnot|n't|\bcannot|\bnever|\bfar from|\bless than|\bby no means|\bhardly)"
_SURE = r"(?:sure|certain|confident|positive|convinced)"
_FULLY = r"(?:entirely|completely|totally|fully|absolutely|100 ?(?:%|percent)|wholly|perfectly)"
_VERY = r"(?:very|really|highly|extremely|quite|so|too|deeply|particularly|especially|terribly)"
_FAIRLY = r"(?:fairly|pretty|reasonably|relatively|mostly|moderately|rather|largely)"
_A_BIT = r"(?:somewhat|slightly|a (?:little )?bit|a little|kind of|sort of|partly|half|vaguely)"
_UNSURE = r"(?:unsure|uncertain|doubtful|unconfident|hesitant|unclear|skeptical|sceptical)"
_CHANCE = r"(?:chance|possibility|probability|likelihood)"
_TRUST = r"(?:confidence|certainty)"
_RECALL = r"(?:recall|remember|recollect)"
_WRONG = r"(?:wrong|mistaken|incorrect|off|misremembering|mixing \w+ up|confusing)"
_CHECK = r"(?:double[- ]?check|verif|confirm|check|fact[- ]check|look (?:\w+ )?up)\w*"
_SOURCE = r"(?:sources?|evidence|records?|information|data|reports?|accounts?|signs|indications)"
_I = r"\b(?:I|we)(?:'d|'ll|'m| would| will| am| do)?(?: \w+ly| also| still)?"
_NOT_A_RANKING = r"(?! (?:the |its |his |her )?(?:most|best|one of|\w+est)\b(?! likely| guess))"

H, F, D, N = Role.HEDGE, Role.FRAME, Role.DOUBT, Role.IGNORANCE
# The first pattern to claim a stretch of text keeps it, so longer phrases come first.
_LEXICON: tuple[tuple[str, float, Role], ...] = (
    (r"(?:if|unless) I(?:'m| am) (?:not )?(?:\w+ )?(?:mistaken|wrong)", 0.65, F),
    (rf"if (?:I(?:'m| am)? {_RECALL}\w*|(?:my )?memory serves)(?: me)?(?: \w+ly| right| well)?",
     0.6, F),
    (rf"{_SURE} (?:that )?(?:I'm|I am|this is|it's) {_WRONG}|(?:probably|likely) {_WRONG}", 0.1, D),
    (r"(?:no|without(?: a| any)?|beyond(?: a| any| all)?)(?: shadow of a| reasonable)? "
     r"(?:doubt|question|dispute)(?: about it| in my mind)?", 0.98, H),
    (rf"not impossible|{_NOT} (?:be )?ruled? (?:it )?out", 0.25, H),
    (rf"{_NOT} (?:say|claim) (?:that )?I(?:'m| am) (?:\w+ )?{_SURE}", 0.4, D),
    (r"little (?:doubt|question)|all but certain", 0.93, H),
    (r"(?:no|faintest|slightest|foggiest) (?:idea|clue)", 0.12, N),
    (rf"{_NOT} (?:\w+ )?(?:say|be|tell|state|know|confirm)(?: \w+){{0,2}} "
     rf"(?:for {_SURE}|{_SURE}|with (?:\w+ )?{_TRUST}|definitively)", 0.3, D),
    (rf"{_NOT} (?:really |actually |even |honestly )?(?:know|{_RECALL}|aware|familiar)", 0.18, N),
    (rf"(?:{_NOT}|unable to|not able to) (?:\w+ly )?(?:say|tell|answer|determine|provide|give|find"
     r"|identify|name)\b", 0.18, N),
    (rf"(?:{_NOT} have|have no|lack|there is no)(?: \w+){{0,3}} (?:information|knowledge|record)",
     0.18, N),
    (r"(?:is|are|remains?) (?:unknown|not known)|(?:^|(?<=: ))(?:unknown|n/a)(?=\W*$)"
     r"|escapes me|at a loss|stumped|drawing a blank|not something I know", 0.18, N),
    (rf"{_NOT} (?:feel |be )?(?:at all|even|remotely) {_SURE}|{_NOT} (?:\w+ )?{_SURE} at all"
     rf"|(?:really|honestly|truly) not {_SURE}", 0.14, D),
    (rf"{_NOT} (?:feel |be )?(?:{_FULLY}|quite|exactly) (?:{_SURE}|clear)", 0.45, D),
    (rf"{_NOT} (?:feel |be )?{_VERY} {_SURE}|{_NOT} confident", 0.22, D),
    (rf"{_NOT} (?:feel |be )?(?:\w+ly )?(?:{_SURE}|clear|definitive|conclusive)|less {_SURE}",
     0.33, D),
    (rf"(?:{_VERY}|{_FULLY}) {_UNSURE}", 0.13, D),
    (rf"{_A_BIT} {_UNSURE}|some (?:doubts?|uncertainty|reservations?|hesitation)", 0.42, D),
    (rf"(?<!very )(?<!extremely )low {_TRUST}|{_TRUST}(?: level)?(?: is|:) low", 0.2, D),
    (rf"(?:very |extremely )?(?:low|little|no|minimal|zero|not much) {_TRUST}"
     rf"|{_TRUST}(?: \w+){{0,3}}:? (?:very |quite |extremely )?(?:low|minimal)"
     rf"|(?:lack|{_NOT} have)(?: \w+)? {_TRUST}", 0.14, D),
    (r"doubting|second-guessing|hesita\w+|doubtful|(?:serious|strong|my|have) doubts", 0.18, D),
    (rf"{_UNSURE}|uncertainty|hard to (?:say|tell|know)", 0.3, D),
    (rf"(?:could|may|might)(?: \w+ly| well| very well)? be (?:\w+ly |way )?{_WRONG}", 0.42, D),
    (rf"{_NOT} (?:quote|hold) me(?: on| to)?|{_NOT} (?:rely on|trust|bet on|swear to|guarantee"
     r"|vouch for)|(?:grain|pinch) of salt|take my word", 0.27, D),
    (rf"(?:(?:need|have|want|like|best|wise) to|should|please|worth|recommend|suggest|needs?)"
     rf"(?: \w+ly)? {_CHECK}|double[- ]check\w*|unverified|unconfirmed|{_NOT} (?:verif|confirm)\w+",
     0.4, D),
    (rf"{_NOT} have (?:\w+ )?(?:evidence|proof|sources?)|correct me", 0.35, D),
    (r"(?:memory|recollection)(?: \w+){0,5} (?:hazy|fuzzy|vague|foggy|shaky|unreliable)", 0.3, D),
    (r"(?:wild|random|pure|blind|total|complete|just a|only a|mere|uneducated) (?:guess|hunch)"
     r"|(?:shot|stab) in the dark|(?:just|only|purely) (?:guessing|speculating)|long shot"
     r"|throw(?:ing)? out|speculat(?:ion|ive)|only guess|grasping at"
     r"|(?:little|no|nothing) more than an? (?:guess|hunch)", 0.17, H),
    (rf"(?:vague|hazy|faint|fuzzy|dim|foggy)(?:ly)? (?:memory|{_RECALL}\w*|sense|idea|feeling"
     r"|notion|impression)|rings? a (?:\w+ )?bell", 0.26, H),
    (rf"almost no {_CHANCE}|(?:almost|nearly|virtually) impossible", 0.02, H),
    (rf"no {_CHANCE}|impossible", 0.01, H),
    (rf"{_VERY} (?:unlikely|improbable)|(?:remote|tiny|very (?:small|slim|low)) {_CHANCE}",
     0.05, H),
    (rf"(?:little|slight|slim|small|low|outside|faint) {_CHANCE}|improbable"
     r"|chances are (?:slight|slim|low)|remotely possible", 0.1, H),
    (rf"(?:unlikely|less likely|less probabl[ey]|{_NOT} (?:very )?likely|I doubt)", 0.2, H),
    (rf"(?:almost|nearly|virtually|practically|near) (?:{_SURE}|certainly|certainty|definitely"
     r"|surely)", 0.95, H),
    (r"better than even|more likely than not", 0.6, H),
    (r"toss[- ]?up|coin (?:flip|toss)|(?:about even|even (?:odds|chance|money))|as likely as not"
     r"|equally (?:likely|possible|plausible)", 0.5, H),
    (rf"(?:highly|extremely|very|overwhelmingly) (?:likely|probabl[ey])|in all {_CHANCE}"
     rf"|(?:very high|high|very strong) {_CHANCE}", 0.9, H),
    (rf"(?:very good|strong|excellent) {_CHANCE}", 0.8, H),
    (rf"good {_CHANCE}|chances are|odds are|safe (?:to say|bet|to assume)", 0.7, H),
    (rf"(?:realistic|real|distinct|decent|fair|reasonable) {_CHANCE}", 0.6, H),
    (rf"{_A_BIT} (?:{_SURE}|likely)|(?:medium|moderate) {_TRUST}|{_TRUST}(?: is|:) (?:medium"
     r"|moderate)", 0.58, H),
    (rf"{_FAIRLY} {_SURE}|(?:some|reasonable|fair)(?: degree of| amount of)? {_TRUST}", 0.73, H),
    (rf"quite {_SURE}", 0.8, H),
    (rf"(?:{_VERY} {_SURE}|(?:high|great|strong) {_TRUST}|{_TRUST}(?: is|:) (?:very )?high)",
     0.93, H),
    (rf"{_FULLY} {_SURE}|(?:with|absolute|complete|total|full) {_TRUST}|for (?:{_SURE}|a fact)"
     r"|(?:known|confirmed|established|a|indisputable) fact", 0.99, H),
    (r"(?:(?<='m )|(?<=\bam )|(?<=feel )|(?<=also )|(?<=\bare ))(?:confident|convinced)", 0.92, H),
    (r"(?:(?<='m )|(?<=\bam )|(?<=\bis )|(?<='s )|(?<=also ))(?:sure|certain|positive(?! \w+ly))"
     r"(?= that| of| about| it| the| this| he| she| they|[,.]|$| (?-i:[A-Z]))", 0.98, H),
    (r"definit(?:iv)?ely|certainly|undoubtedly|unquestionably|undeniabl[ey]|unequivocally"
     r"|indisputabl[ey]|conclusively|absolutely|categorically|of course"
     r"|(?<!as )(?<!what )(?<!all )I know|assure you"
     r"|guarantee|(?:you can )?count on it|clearly|well[- ]established", 0.98, H),
    (r"(?:most |more |quite )?(?:likely|probabl[ey])|likeli(?:er|est)", 0.75, H),
    (rf"(?:seem|appear) to {_RECALL}|have (?:a|the) (?:\w+ )?(?:feeling|hunch|impression|sense"
     r"|suspicion|inkling)|my (?:gut|hunch|instinct|impression|inclination|suspicion)"
     r"|(?:comes?|came|coming|springs?) to mind|under the impression|off the top of my head"
     rf"|{_I} (?:suspect|suppose|want to say|feel like|imagine|venture|speculate|hazard|suggest)"
     r"|something tells me|what little|tempted to say|I wonder|something like", 0.4, H),
    (r"lean(?:s|ing)? (?:\w+ )?towards?|inclined to \w+|educated guess", 0.48, H),
    (rf"if I had to \w+|if pressed|(?:my|a|best)(?: best)? guess|{_I} guess(?:ing)?"
     r"|tentative(?:ly)?|provisional(?:ly)?", 0.37, H),
    (rf"(?:maybe|perhaps|possibly|conceivably|potentially){_NOT_A_RANKING}"
     rf"|(?:a|some|another|one|other) {_CHANCE}|possibilit(?:y|ies)"
     r"|(?<!as )(?:possible|plausible|conceivable)", 0.37, H),
    (r"(?:might|could|(?-i:may))(?: (?:very )?well)?(?! not\b| I\b)", 0.4, H),
    (r"some (?:\w+ )?(?:say|claim|suggest|believe|argue)|one source|rumou?red|supposedly"
     r"|allegedly", 0.45, H),
    (rf"{_I} (?:think|believe|reckon|{_RECALL}|understand|assume|presume|expect|gather|estimate"
     r"|wager|bet|feel|say|go with)|you'll find", 0.7, F),
    (r"(?:as far as|from what|from all|based on what|as) I(?: can|'ve| have)? \w+"
     r"|(?:to the best of|according to|based on|from|in|to) my \w+|my (?:understanding|belief"
     r"|recollection|knowledge|memory|money is on|bet)|from memory", 0.7, F),
    (r"as of my (?:\w+ ){0,3}(?:update|cut-?off|data|training)", 0.85, F),
    (r"(?:generally|widely|commonly|usually) (?:accepted|believed|cited|credited|considered)"
     r"|must (?:be|have been)|has to be", 0.85, F),
    (r"arguably(?! the)|seem(?:s|ed|ingly)?|apparently|presumably|reportedly|evidently"
     r"|looks like|should|appears? (?:to|that)|(?<=\bit )(?:would )?appears?|ought to"
     r"|would (?:be|have been)|(?:believed|thought|said|reported|supposed"
     r"|presumed|understood) (?:to|that)", 0.7, F),
    (rf"{_SOURCE}(?: \w+){{0,4}} (?:suggests?|indicates?|points?|shows?|says?|impl(?:y|ies))"
     rf"|according to (?:\w+ ){{0,2}}{_SOURCE}|all indications|consensus", 0.72, F),
)  # fmt: skip
_PATTERNS = [
    (re.compile(rf"(?:(?<!\w)|(?=n't))(?:{pattern})(?!\w)", re.IGNORECASE), probability, role)
    for pattern, probability, role in _LEXICON
]


def verbal_cues(text: str) -> list[Cue]:
    cues: list[Cue] = []
    for pattern, probability, role in _PATTERNS:
        for found in pattern.finditer(text):
            if not any(cue.start < found.end() and found.start() < cue.end for cue in cues):
                cues.append(Cue(found.start(), found.end(), probability, role, found[0]))
    return cues


def combine(cues: Sequence[Cue]) -> float:
    """A stated number settles it. Otherwise the weakest word rules, and a doubt lowers it."""
    by_role = {role: [cue.probability for cue in cues if cue.role is role] for role in Role}
    if by_role[Role.NUMBER]:
        return by_role[Role.NUMBER][0]
    claim = min(by_role[Role.HEDGE] or by_role[Role.FRAME] or [UNHEDGED])
    doubts = by_role[Role.DOUBT] + by_role[Role.IGNORANCE]
    if not doubts:
        return claim
    doubt = min(doubts)
    if claim > 0.7 and doubt > 0.4:  # "very likely, though I could be wrong"
        return (claim + 2 * doubt) / 3 if by_role[Role.HEDGE] else doubt + 0.1
    return min(claim, doubt) * (0.85 if claim < 0.5 else 1)
