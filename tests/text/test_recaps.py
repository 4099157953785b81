from datetime import date

import pytest

from context_agent.text.recaps import days_to_recap

FRIDAY = date(2026, 12, 25)

LAST_TIME = """
What did we talk about last time?
Where did we leave off?
Let's pick up where we left off.
ok, where were we?
What were we working on?
Remind me what we discussed in our last conversation
Can you recap our previous chat?
What was our last conversation about?
What did we do last time?
Catch me up
Where did we leave off with the Atlas budget?
Recap please
Can you give me a quick recap?
Fill me in
What did I miss?
Refresh my memory
Ponme al día
Praat me even bij
Aggiornami
回顾一下
Let's continue from last time
What did I ask you last time?
What was the last thing we talked about?
Where’d we leave off?
Worüber haben wir letztes Mal gesprochen?
Wo waren wir stehen geblieben?
Waar waren we gebleven?
Waar hebben we het de vorige keer over gehad?
¿De qué hablamos la última vez?
¿Dónde lo dejamos?
De quoi avons-nous parlé la dernière fois ?
Où en étions-nous ?
Di cosa abbiamo parlato l'ultima volta?
Dove eravamo rimasti?
Sobre o que falamos da última vez?
Onde paramos?
O czym rozmawialiśmy ostatnio?
Na czym skończyliśmy?
О чём мы говорили в прошлый раз?
На чём мы остановились?
我们上次聊了什么？
我们上次说到哪里了？
前回は何について話しましたか？
どこまで話しましたっけ？
"""
LAST_WEEK = """
Summarise last week
Give me a quick recap of last week, please
What did we talk about last week?
Summarize last week's conversations
Fass die letzte Woche zusammen
Vat vorige week samen
Resume la semana pasada
Résume la semaine dernière
Riassumi la settimana scorsa
Resuma a semana passada
Podsumuj zeszły tydzień
Подведи итоги прошлой недели
总结一下上周
先週をまとめて
"""
OTHERS = """
When was the last time I went to the dentist?
Last time I baked it, it burned.
Summarise this article
What did we discuss on Monday about the roof, and did the builder's quote include the gutters?
What did I eat last week?
Where were we going to eat?
Where did I leave my keys?
Should I leave off the garnish?
Can we talk tomorrow?
Can we talk today?
Update my resume today
We did it!
Recap this
Summarise all this
Fasse das zusammen
Summarise everything about the roof
Have we ever talked about it?
Recap the French Revolution
Can you recap Hamlet?
Let's catch up
I need a refresher on SQL
I worked on the fence recently.
When did I last talk to Mia?
昨日電話した
When was the last time?
Have you done this before?
"""


@pytest.mark.parametrize("text", LAST_TIME.strip().splitlines())
def test_asking_for_the_last_conversation(text):
    assert days_to_recap(text, FRIDAY) == []


@pytest.mark.parametrize("text", LAST_WEEK.strip().splitlines())
def test_asking_for_a_week(text):
    assert days_to_recap(text, FRIDAY) == [(date(2026, 12, 14), date(2026, 12, 20))]


@pytest.mark.parametrize("text", OTHERS.strip().splitlines())
def test_other_messages_ask_for_no_recap(text):
    assert days_to_recap(text, FRIDAY) is None


@pytest.mark.parametrize(
    "text", ["Sum up all we discussed", "What have we covered so far?", "Fass alles zusammen"]
)
def test_asking_for_all_conversations(text):
    [(first, last)] = days_to_recap(text, FRIDAY)
    assert first.year < 2000 and last == FRIDAY
