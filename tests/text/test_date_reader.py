from datetime import date

import pytest
from hypothesis import given, strategies as st

from context_agent.text.dates import find_dates
from context_agent.text.dates.reader import read_dates

FRIDAY = date(2026, 12, 25)


def found(text, today=FRIDAY, **options):
    return [
        (text[each.start : each.end], f"{each.first}..{each.last}".removesuffix(f"..{each.first}"))
        for each in find_dates(text, today, **options)
    ]


def rows(table):
    return [tuple(map(str.strip, row.split("|"))) for row in table.strip().splitlines()]


NAMED = """
I have physio [next Tuesday] at 9 | 2026-12-29
Send the roadmap by [tomorrow]. | 2026-12-26
See you [the day after tomorrow] | 2026-12-27
Move the landlord call to [Monday] | 2026-12-28
I saw her on [Monday] | 2026-12-21
On [Monday] I went swimming | 2026-12-21
I booked a table for [Monday] | 2026-12-28
She said the exam is scheduled on [Monday] | 2026-12-28
I have had a cough since [Tuesday] | 2026-12-22
It is [this Friday] | 2026-12-25
due [Wed] | 2026-12-30
[Tuesday next week] suits me | 2026-12-29
[Friday of next week] | 2027-01-01
We land on [Sat, 2 Jan] | 2027-01-02
[Monday, December 21] | 2026-12-21
I have a cold [this week] | 2026-12-21..2026-12-27
What's on at [the weekend]? | 2026-12-26..2026-12-27
[the week after next] | 2027-01-04..2027-01-10
[next month] | 2027-01-01..2027-01-31
Pay it by [the end of the month] | 2026-12-31
Rent is due on [the 3rd]. | 2027-01-03
Call back [in two weeks] | 2027-01-08
[in 2 months] | 2027-02-25
a lot happened in the [last month] | 2026-11-25..2026-12-25
We met last [December 15, 2022] | 2022-12-15
[a week from tomorrow] | 2027-01-02
[two days before Monday] | 2026-12-26
Dentist on [the 5th of next month] | 2027-01-05
[下个月5号] | 2027-01-05
[3 週間後] | 2027-01-15
am [13.01.27] | 2027-01-13
[13 янв. 2027] | 2027-01-13
We decided to launch on [Monday] | 2026-12-28
My flight leaves on [Monday] and I packed already | 2026-12-28
[3 days ago] | 2026-12-22
We fly on [March 5th] | 2027-03-05
We flew on [the 5th of March] | 2026-03-05
[5 March last year] | 2025-03-05
Away [Dec 28-30] | 2026-12-28..2026-12-30
[29 February] | 2028-02-29
We move in [May] | 2027-05-01..2027-05-31
Her birthday is [tomorrow] | 2026-12-26
physio ([2026-12-29]) | 2026-12-29
📅 [2026-12-29] | 2026-12-29
at [2026-12-29T10:00:00Z] | 2026-12-29
[29.12.2026] | 2026-12-29
[12/29/2026] | 2026-12-29
[29/12/26] | 2026-12-29
It is due [12/29]. | 2026-12-29
Ich habe [morgen] einen Termin | 2026-12-26
[Morgen] fliege ich | 2026-12-26
[Heute Morgen] war es kalt | 2026-12-25
[nächsten Dienstag] | 2026-12-29
[nächste Woche Mittwoch] | 2026-12-30
Ich habe sie am [Montag] gesehen. | 2026-12-21
am [5. Januar] | 2027-01-05
bis [29.12.] abgeben | 2026-12-29
[vor drei Tagen] | 2026-12-22
[overmorgen] | 2026-12-27
[volgende week dinsdag] | 2026-12-29
[over twee weken] | 2027-01-08
[Mañana] por la mañana voy al médico | 2026-12-26
[pasado manana] | 2026-12-27
el [martes que viene] | 2026-12-29
El [lunes] fui al cine | 2026-12-21
el [5 de enero de 2027] | 2027-01-05
la [semana pasada] | 2026-12-14..2026-12-20
[mardi prochain] | 2026-12-29
[Hier], j'ai vu Léa | 2026-12-24
[après-demain] | 2026-12-27
le [1er février] | 2027-02-01
[il y a deux jours] | 2026-12-23
[dopodomani] | 2026-12-27
[martedì prossimo] | 2026-12-29
[tra tre giorni] | 2026-12-28
[depois de amanhã] | 2026-12-27
na [próxima terça-feira] | 2026-12-29
na [segunda] às 9 | 2026-12-28
[pojutrze] | 2026-12-27
w [przyszły wtorek] | 2026-12-29
[5 stycznia] | 2027-01-05
[za tydzień] | 2027-01-01
в [следующий вторник] | 2026-12-29
Я был у врача в [среду] | 2026-12-23
[через две недели] | 2027-01-08
[5 января] | 2027-01-05
我[明天]去看牙医 | 2026-12-26
[下周二]开会 | 2026-12-29
[上个星期三] | 2026-12-16
[大后天] | 2026-12-28
[十二月三十日] | 2026-12-30
[三天后] | 2026-12-28
[明年3月5日] | 2027-03-05
[来週の火曜日]に会議があります | 2026-12-29
[明後日]です | 2026-12-27
[再来週] | 2027-01-04..2027-01-10
[２０２７年１月５日] | 2027-01-05
[月曜日]に行きました | 2026-12-21
"""

NOT_NAMED = """
03/04/2026
every Monday
I work Monday to Friday
Monday, Wednesday and Friday
I reserved it for pickup on December 28
Start date: December 20
every other Monday and Thursday
I swim on Mondays
Tuesday evenings are free
the last Friday of the month
every year on 5 March
My birthday is 5 March
Black Friday deals
the next day
on our last night
I finished it in two days
version 1.2.2026.4 or 3.11.7
add 1/2 cup, and cut by 3/16 inch
we won 3-1
May I march in the sun?
This may help, and option 2 may be better
She sat on the 3rd chair
30 February 2027
2026-13-01
2026-02-30
date.today() in notes/today.md
port 2023
montags und jeden Dienstag
Guten Morgen!
am Morgen
Ich bin hier
Hier is het koud
por la mañana
todos los lunes
Plácido Domingo is a singer
tous les lundis, chaque mardi
ogni lunedì
na segunda vez
w każdy wtorek
каждый понедельник
окружающую среду
每周二
每个星期三
毎週月曜日
"""


@pytest.mark.parametrize(("marked", "days"), rows(NAMED))
def test_the_words_and_their_days(marked, days):
    words = marked[marked.index("[") + 1 : marked.index("]")]
    assert found(marked.replace("[", "").replace("]", "")) == [(words, days)]


@pytest.mark.parametrize("text", NOT_NAMED.strip().splitlines())
def test_other_words_name_no_day(text):
    assert found(text) == []


TUESDAY = date(2026, 10, 20)

SAID_ON_TUESDAY = """
I am getting married on [Saturday] | 2026-10-24
I have an appointment booked on [Friday] | 2026-10-23
I am getting vaccinated on [Thursday] | 2026-10-22
I get paid on [Friday] | 2026-10-23
We're being evicted on [Friday] | 2026-10-23
I've got a dentist appointment on [Friday] | 2026-10-23
I'm having my car serviced on [Friday] | 2026-10-23
I have a guided tour on [Friday] | 2026-10-23
Lunch with Alfred on [Friday] | 2026-10-23
The shop is fully closed on [Friday] | 2026-10-23
I got married on [Saturday] | 2026-10-17
I went to Anna's party on [Saturday] | 2026-10-17
I went for a run on [Sunday] | 2026-10-18
I have finished it on [Monday] | 2026-10-19
What did I do on [Friday]? | 2026-10-16
On [Friday] I booked the flights | 2026-10-16
The concert on [Saturday] was great | 2026-10-17
I paid for the car on [15 October] | 2026-10-15
On [Friday] Anna comes | 2026-10-23
See you on [Friday] after work | 2026-10-23
Call her. [Tomorrow] is fine | 2026-10-21
Her birthday is [Friday] | 2026-10-23
[in a fortnight] | 2026-11-03
[a fortnight from Friday] | 2026-11-06
Away [28 December to 3 January] | 2026-12-28..2027-01-03
vom [28. Dezember bis 3. Januar] | 2026-12-28..2027-01-03
del [28 de diciembre al 3 de enero] | 2026-12-28..2027-01-03
Der Laden ist am [Freitag] geschlossen | 2026-10-23
Ich bin am [Samstag] eingeladen | 2026-10-24
Ich bin am [Samstag] nach Ulm gefahren | 2026-10-17
Ich muss am [Freitag] zum Gericht | 2026-10-23
Ik word [vrijdag] geopereerd | 2026-10-23
Sono invitato [sabato] | 2026-10-24
Sono andato a Roma [sabato] | 2026-10-17
J'ai dansé [samedi] | 2026-10-17
Voy el [Domingo] | 2026-10-25
"""

IN_DOUBT = """
I got tickets for the show on Saturday
She invited me to her party on Saturday
I heard the band plays on Friday
I resigned and fly home on Monday
I need the boiler fixed on Friday
I wanted to swim on Friday
My appointment on Friday was cancelled
Ich habe Karten für das Konzert am Samstag gekauft
Ik heb kaartjes voor het concert op zaterdag gekocht
He comprado entradas para el concierto del sábado
J'ai acheté des billets pour le concert samedi
J'ai piscine vendredi
Ho comprato i biglietti per il concerto sabato
Comprei bilhetes para o show no sábado
Kupiłem bilety na koncert w sobotę
Я купил билеты на концерт в субботу
我订了周六的票
土曜日のチケットを買いました
I get paid on the 25th
The fee goes out on the 3rd of every month
Bin day is Tuesday
my day off is Friday
Friday is pizza night
Payday is Friday
Mein freier Tag ist Freitag
mi día libre es el viernes
the song Yesterday
watch The Day After Tomorrow
The Day After Tomorrow is a film
mi jefe se llama Domingo
Hablé con Domingo en la oficina
the Sunday Times
I like Saturday Night Live
the day before 5 November
the Friday after the wedding
der Tag vor dem 5. November
the last Friday of November
the first Monday in May
am letzten Freitag im November
el último viernes de noviembre
Freitag in einer Woche
vrijdag over een week
vendredi en huit
Friday week
a week on Friday
a week tomorrow
every Monday starting next week
jeden Montag ab nächster Woche
the invoice from 3 August
Hemos decidido mudarnos en enero
I signed with them, starting 4 January
"""


@pytest.mark.parametrize(("marked", "days"), rows(SAID_ON_TUESDAY))
def test_the_event_has_its_own_tense(marked, days):
    words = marked[marked.index("[") + 1 : marked.index("]")]
    assert found(marked.replace("[", "").replace("]", ""), TUESDAY) == [(words, days)]


@pytest.mark.parametrize("text", IN_DOUBT.strip().splitlines())
def test_in_doubt_there_is_no_day(text):
    assert found(text, TUESDAY) == []


def test_a_search_tries_both_sides_of_a_doubtful_tense():
    [reading] = read_dates("I got tickets for the show on Saturday", TUESDAY)
    assert [first.day for first, _ in reading.periods] == [17, 24]


def test_a_preference_does_not_move_a_recent_date_by_a_year():
    text = "pay the invoice from 3 October by Friday"
    assert found(text, TUESDAY, prefer="future") == [("Friday", "2026-10-23")]
    assert found("renew by 3 August", TUESDAY, prefer="future") == [("3 August", "2027-08-03")]


@pytest.mark.parametrize(
    "marked",
    ["ligar |na sexta", "call |on Friday", "bellen |op vrijdag", "things to do |tomorrow"],
)
def test_a_mention_knows_its_preposition(marked):
    [mention] = find_dates(marked.replace("|", ""), TUESDAY)
    assert mention.lead_start == marked.index("|")


def test_next_friday_is_ambiguous_while_this_week_still_has_one():
    assert found("next Friday", date(2026, 12, 21)) == []
    assert found("next Friday", date(2026, 12, 26)) == [("next Friday", "2027-01-01")]


def test_a_preference_outranks_the_tense():
    assert found("I promised it on Monday", prefer="future") == [("Monday", "2026-12-28")]
    assert found("on Monday", prefer="past") == [("Monday", "2026-12-21")]
    assert found("yesterday", prefer="future") == [("yesterday", "2026-12-24")]


def test_only_words_with_a_year_are_explicit():
    mentions = find_dates("İİ tomorrow; 5 May; 5 May 2027; 2027-05-05", FRIDAY)
    assert [each.is_explicit for each in mentions] == [False, False, True, True]
    assert mentions[0].start == 3


PIECES = (NAMED + NOT_NAMED).replace("[", " ").replace("]", " ").split()


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.sampled_from([" ", ""]), st.dates()
)
def test_any_text_on_any_day_gives_mentions_in_order(pieces, between, today):
    text, end = between.join(pieces), 0
    for each in find_dates(text, today):
        assert end <= each.start < each.end <= len(text)
        assert each.first <= each.last
        end = each.end
