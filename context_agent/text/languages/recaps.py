"""How each language asks what was talked about. All are regular expressions, without accents."""

RESUME = {
    "english": r"""(?:where|where'd|when) (?:\w+ )?(?:we|i|you)(?:'d|'ve| had| last)? (?:left|leave)
        [ ](?:it |things )?off
        |where (?:were|was|did|had) (?:we|i)(?: (?:stop|stopped|get to|got to|end|finish|up to|at
        |leave it|leave things))?(?= ?(?:[?.!,]|$|again|last time))|where we (?:were|stopped|got to)
        |(?:catch|fill) me (?:up|in)|what did i miss(?= ?[?.!]|$)|
        (?:bring|get) me (?:back )?up to (?:speed|date)(?! on)
        |what (?:were|have) we (?:been )?(?:just )?(?:doing|working on|talking about|discussing)
        |what was i working on|we last (?:talk|spoke|speak|chat|discuss|work)\w*
        |recap(?=(?:,? please)?\W*$)|refresh my memory""",
    "german": r"""wo (?:waren|sind|haben|hatten) wir (?:\w+ ){0,3}(?:stehen ?geblieben|aufgehort)
        |wo waren wir(?= ?\?)|wo wir (?:\w+ ){0,2}(?:aufgehort|stehen ?geblieben)
        |rekapitulier\w*""",
    "dutch": r"waar (?:waren|zijn|we) (?:\w+ ){0,4}(?:gebleven|gestopt)|praat me (?:even )?bij",
    "spanish": r"""(?:donde|en que) (?:lo |nos )?(?:dejamos|quedamos|habiamos quedado|estabamos)
        |por donde ibamos|recapitul\w+|ponme al (?:dia|corriente)""",
    "french": r"""ou (?:en )?(?:etions|etais|etait|sommes)[- ](?:nous|je|on)(?: restes?)?
        |ou (?:est-ce qu')?on (?:en etait|en est reste|s'est arretes?|s'etait arretes?)
        |ou nous (?:sommes-nous|nous sommes|nous etions|etions-nous) arretes""",
    "italian": "dove (?:ci )?(?:eravamo|siamo) (?:rimasti|fermati|lasciati|arrivati)|aggiornami",
    "portuguese": "onde (?:e que |foi que )?(?:nos |a gente )?(?:paramos|ficamos|parou|estavamos)",
    "polish": r"(?:na czym|gdzie) (?:\w+ )?(?:skonczylismy|stanelismy|stanelo|przerwalismy)",
    "russian": r"(?:на чем|где) (?:\w+ ){0,4}(?:остановились|закончили)",
    "chinese": "[聊说說谈談讲講]到哪[里裡儿兒]?|回[顾顧]一下",
    "japanese": "どこまで(?:話|進|やり|やっ|でし)|前回の続き|おさらい",
}
"""These ask for the last conversation by themselves."""

LAST_TIME = {
    "english": r"""(?<!was the )last time|last thing
        |(?:last|previous|latest|most recent|earlier|prior)
        (?= (?:chat|conversation|session|talk|discussion))""",
    "german": r"(?:letzte|vorige)[ns]? mal|zuletzt|neulich|letzte[ns]?(?= gesprach| unterhaltung)",
    "dutch": "(?:vorige|laatste) keer|laatst|(?:vorige|laatste)(?= gesprek)",
    "spanish": "ultima vez|vez (?:pasada|anterior)|ultima(?= conversacion| charla| sesion)",
    "french": "derniere fois|derniere(?= conversation| discussion| session)",
    "italian": "(?:ultima|scorsa) volta|volta scorsa|ultima(?= conversazione| sessione)",
    "portuguese": "ultima vez|vez passada|ultima(?= conversa| sessao)",
    "polish": r"ostatnio|(?:ostatnim|poprzednim) razem|ostatni\w+(?= rozmow)",
    "russian": r"(?:прошлый|последний) раз|(?:прошл|последн)\w+(?= разговор| бесед)",
    "chinese": "上一?次|上回",
    "japanese": "前回|この前|この間",
}

TALK = {
    "english": r"""(?<!can )(?<!could )(?<!shall )(?:we|i|you)(?:'ve| have| were| had)?(?: been)?
        (?: (?:ask|talk|chat|discuss|cover|speak|spoke|work(?:ed|ing)? on|go over|went over)\w*)
        |we (?:do|did|say|said|get done)
        |(?:was|were) discussed|summar(?:y|i[sz]e)|recap|sum up|rundown|overview
        |(?:pick up|continue) from
        |(?:our|the|my) (?:\w+ ){0,2}(?:chat|conversation|discussion)s?
        |our (?:\w+ ){0,2}(?:session|talk)s?
        |(?:last|previous) (?:chat|conversation|session)""",
    "german": r"""[gb]esprochen|geredet|unterhalten|sprachen|zusammenfass\w+|fasse?(?= .*zusammen)
        |gesprach|unterhaltung|ging es""",
    "dutch": r"[gb]esproken|gepraat|over gehad|hadden we het|samenvat\w+|vat(?= .*samen)|gesprek",
    "spanish": r"habla(?:mos|do|bamos)|charlamos|discutimos|resum(?:e|en|eme|ir)(?= (?:de|la|lo|el"
    r"|nuestra))|conversacion|charla",
    "french": r"""parle|parlions|discute|resumer?(?=[- ](?:moi|la|le|de|notre))
        |notre \w+ conversation""",
    "italian": r"parlato|discusso|riass[uo]\w+|riepilog\w+|conversazione",
    "portuguese": r"falamos|conversamos|discutimos|resum[ao]|conversa",
    "polish": r"rozmawialismy|omawialismy|mowilismy|podsum\w+|stresc|rozmow\w+",
    "russian": r"говорили|обсуждали|обсудили|итоги?|резюмируй|перескажи|разговор\w*|бесед\w+",
    "chinese": "聊|[谈談]|讨论|討論|[说說]了?(?=什)|总结|總結|回[顾顧]",
    "japanese": "(?<![電世童神])話|まとめ|要約|振り返",
}
"""With one of LAST_TIME or with a date, these ask for the conversations of then."""

EVER = {
    "english": "everything|all|so far|(?:until|up to) now|ever",
    "german": "(?:alles|bisher|bis jetzt)(?: zusammen)?",
    "dutch": "(?:alles|tot nu toe)(?: samen)?",
    "spanish": "todo|hasta ahora",
    "french": "tout|jusqu'(?:ici|a present)",
    "italian": "tutto|finora",
    "portuguese": "tudo|ate agora",
    "polish": "wszystko|do tej pory",
    "russian": "все|до сих пор",
}
"""With one of TALK and no subject, these ask for all conversations."""
