"""How each language asks what was talked about. All are regular expressions, without accents."""

RESUME = {
    "english": r"""(?:where|where'd|when) (?:\w+ )?(?:we|i|you)(?:'d|'ve| had| last)? (?:left|leave)
        [ ](?:it |things )?off
        |where (?:were|was|did|had) (?:we|i)(?: (?:stop|stopped|get to|got to|end|finish|up to|at
        |leave it|leave things))?(?= ?(?:[?.!,]|$|again|last time))|where we (?:were|stopped|got to)
        |(?:catch|fill) me (?:up|in)|what did i miss(?= ?[?.!]|$)|
        (?:bring|get) me (?:back )?up to (?:speed|date)(?! on)
        |what (?:were|have) we (?:been )?(?:just )?(?:doing|working on|talking about|discussing)
        |what was i working on|we last (?:talk|spoke|speak|chat|discuss|work)\w*""",
    "german": r"""wo (?:waren|sind|haben|hatten) wir (?:\w+ ){0,3}(?:stehen ?geblieben|aufgehort)
        |wo waren wir(?= ?\?)|wo wir (?:\w+ ){0,2}(?:aufgehort|stehen ?geblieben)""",
    "dutch": r"waar (?:waren|zijn|we) (?:\w+ ){0,4}(?:gebleven|gestopt)",
    "spanish": r"""(?:donde|en que) (?:lo |nos )?(?:dejamos|quedamos|habiamos quedado|estabamos)
        |por donde ibamos""",
    "french": r"""ou (?:en )?(?:etions|etais|etait|sommes)[- ](?:nous|je|on)(?: restes?)?
        |ou (?:est-ce qu')?on (?:en etait|en est reste|s'est arretes?|s'etait arretes?)
        |ou nous (?:sommes-nous|nous sommes|nous etions|etions-nous) arretes""",
    "italian": "dove (?:ci )?(?:eravamo|siamo) (?:rimasti|fermati|lasciati|arrivati)",
    "portuguese": "onde (?:e que |foi que )?(?:nos |a gente )?(?:paramos|ficamos|parou|estavamos)",
    "polish": r"(?:na czym|gdzie) (?:\w+ )?(?:skonczylismy|stanelismy|stanelo|przerwalismy)",
    "russian": r"(?:на чем|где) (?:\w+ ){0,4}(?:остановились|закончили)",
    "chinese": "[聊说說谈談讲講]到哪[里裡儿兒]?",
    "japanese": "どこまで(?:話|進|やり|やっ|でし)|前回の続き",
}
"""These ask for the last conversation by themselves."""

RECAP = {
    "english": "recap|refresher|refresh my memory|catch[- ]?up",
    "german": r"rekapitulier\w*|ruckblick|auf den (?:neuesten|aktuellen) stand",
    "dutch": "praat me (?:even )?bij|bijpraten",
    "spanish": r"recapitul\w+|ponme al (?:dia|corriente)",
    "french": r"recapitul\w+",
    "italian": r"ricapitol\w+|aggiornami",
    "portuguese": "me atualiz[ae]",
    "polish": "przypomnij,? o czym (?:rozmawialismy|mowilismy)",
    "russian": "введи(?: меня)? в курс дела",
    "chinese": "回[顾顧]",
    "japanese": "おさらい",
}
"""So do these, if they are all that is asked: "Recap, please", but not "Recap this article"."""

LAST_TIME = {
    "english": r"""(?<!was the )last time|(?:last|previous|latest|most recent|earlier|prior)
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
"""So do these, if the question has no topic."""

EARLIER = {
    "english": r"""previously|the other day|recently|lately|last thing|last time
        |(?:earlier|before|last)(?= ?\?|$)""",
    "chinese": "之前|最近",
    "japanese": "以前",
}

TALK = {
    "english": r"""(?<!can )(?<!could )(?<!shall )(?:we|i|you)(?:'ve| have| were| had)?(?: been)?
        (?: (?:talk|chat|discuss|cover|speak|spoke|work(?:ed|ing)? on|go over|went over)\w*)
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
"""With one of LAST_TIME or EARLIER, or with a date, these ask for the conversations of then."""

FILLER = {
    "english": """pick continue resume carry start back let lets quick quickly brief briefly short
        main topics exactly together everything catch went left last time chat conversation session
        talk discussion work decide cover""",
    "german": """woruber uber haben hatten hat uns unser unsere unserem unserer die den beim bitte
        mir zusammen worum eigentlich mal noch lass weitermachen machen weiter gib""",
    "dutch": "waar waarover wat over hebben gehad ons onze samen geef van vorige ging",
    "spanish": "sobre hemos nuestra haz hazme dame favor sigamos estuvimos hicimos",
    "french": "avons avait notre moi fais ce qu est on a t plait peux fait",
    "italian": "cosa abbiamo della nostra fammi fai l il",
    "portuguese": "sobre o na nossa faca faz gente",
    "polish": "o czym co w nasza zrob",
    "russian": "чем наш подведи кратко",
}
"""Lists of words that add no topic to such a question, beyond the stop words."""
GREETINGS = """
    hallo guten morgen tag abend moin servus danke tschuss hoi goedemorgen bedankt doei hola buenos
    buenas dias tardes noches gracias adios bonjour bonsoir salut merci ciao buongiorno buonasera
    grazie ola oi bom boa dia tarde noite obrigado obrigada czesc dzien dobry dziekuje привет
    здравствуйте добрый доброе день утро спасибо пока 你好 您好 谢谢 早上好 afternoon back
"""
"""With English small talk, the words of a message that is about nothing."""
FILLER_CHARACTERS = "我们們你了什么麼些的一下请請帮幫过過内容都吗嗎呢何私達"
