"""English words that carry grammar and little else. The list is model-written."""

PRONOUNS = frozenset(
    """
    i me my mine myself you your yours yourself yourselves he him his himself she her hers herself
    it its itself we us our ours ourselves they them their theirs themselves who whom whose
    """.split()  # noqa: SIM905
)

FUNCTION_WORDS = PRONOUNS | frozenset(
    """
    a an the this that these those each every either neither some any no all both another other
    such much many more most few fewer less least several own same
    one oneself which what whoever whichever whatever when where why how whenever wherever
    someone somebody something anyone anybody anything everyone everybody everything
    nobody nothing none there here
    be am is are was were been being have has had having do does did doing
    will would shall should can cannot could may might must ought
    about above across after against along amid among around as at before behind below beneath
    beside besides between beyond by despite down during except for from in inside into of off on
    onto out outside over per since through throughout till to toward towards under unlike until
    up upon versus via with within without
    and or but nor so yet if because although though while whilst whereas whether unless than
    not also too very just only even then thus hence however therefore
    s t d m n ll re ve
    """.split()  # noqa: SIM905
)
