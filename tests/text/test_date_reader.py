from datetime import date

import pytest
from hypothesis import given, strategies as st

from context_agent.text.dates import read_dates

FRIDAY = date(2026, 12, 25)


def found(text, today=FRIDAY, *, in_reminder=False):
    meant = ((r, r.in_reminder if in_reminder else r.certain) for r in read_dates(text, today))
    return [(text[r.start : r.end], str(days).replace(" to ", "..")) for r, days in meant if days]


def rows(table):
    return [tuple(map(str.strip, row.split("|"))) for row in table.strip().splitlines()]


NAMED = """
I have physio [next Tuesday] at 9 | 2026-12-29
Send the roadmap by [tomorrow]. | 2026-12-26
See you [the day after tomorrow] | 2026-12-27
It is [this Friday] | 2026-12-25
[Tuesday next week] suits me | 2026-12-29
[Friday of next week] | 2027-01-01
I have a cold [this week] | 2026-12-21..2026-12-27
[the week after next] | 2027-01-04..2027-01-10
[next month] | 2027-01-01..2027-01-31
a lot happened in the [last month] | 2026-11-25..2026-12-25
We met last [December 15, 2022] | 2022-12-15
Dentist on [the 5th of next month] | 2027-01-05
[下个月5号] | 2027-01-05
am [13.01.27] | 2027-01-13
[13 янв. 2027] | 2027-01-13
[3 days ago] | 2026-12-22
[last Tuesday] | 2026-12-22
Call her. [Tomorrow] is fine | 2026-12-26
[5 March last year] | 2025-03-05
Her birthday is [tomorrow] | 2026-12-26
physio ([2026-12-29]) | 2026-12-29
📅 [2026-12-29] | 2026-12-29
at [2026-12-29T10:00:00Z] | 2026-12-29
[29.12.2026] | 2026-12-29
[12/29/2026] | 2026-12-29
[29/12/26] | 2026-12-29
Ich habe [morgen] einen Termin | 2026-12-26
[Morgen] fliege ich | 2026-12-26
[Heute Morgen] war es kalt | 2026-12-25
[nächsten Dienstag] | 2026-12-29
[nächste Woche Mittwoch] | 2026-12-30
[vor drei Tagen] | 2026-12-22
[overmorgen] | 2026-12-27
[volgende week dinsdag] | 2026-12-29
[Mañana] por la mañana voy al médico | 2026-12-26
[pasado manana] | 2026-12-27
el [martes que viene] | 2026-12-29
el [5 de enero de 2027] | 2027-01-05
la [semana pasada] | 2026-12-14..2026-12-20
[mardi prochain] | 2026-12-29
[Hier], j'ai vu Léa | 2026-12-24
[après-demain] | 2026-12-27
[il y a deux jours] | 2026-12-23
[dopodomani] | 2026-12-27
[martedì prossimo] | 2026-12-29
[depois de amanhã] | 2026-12-27
na [próxima terça-feira] | 2026-12-29
[pojutrze] | 2026-12-27
w [przyszły wtorek] | 2026-12-29
в [следующий вторник] | 2026-12-29
我[明天]去看牙医 | 2026-12-26
[下周二]开会 | 2026-12-29
[上个星期三] | 2026-12-16
[大后天] | 2026-12-28
[明年3月5日] | 2027-03-05
[来週の火曜日]に会議があります | 2026-12-29
[明後日]です | 2026-12-27
[再来週] | 2027-01-04..2027-01-10
[２０２７年１月５日] | 2027-01-05
"""

PLANNED = """
We land on [Sat, 2 Jan] | 2027-01-02
Call back [in two weeks] | 2027-01-08
[3 週間後] | 2027-01-15
We fly on [February 5th] | 2027-02-05
[this weekend] | 2026-12-26..2026-12-27
[in a fortnight] | 2027-01-08
Away [Dec 28-30] | 2026-12-28..2026-12-30
It is due [12/29]. | 2026-12-29
am [5. Januar] | 2027-01-05
bis [29.12.] abgeben | 2026-12-29
[over twee weken] | 2027-01-08
le [1er février] | 2027-02-01
[tra tre giorni] | 2026-12-28
[5 stycznia] | 2027-01-05
[za tydzień] | 2027-01-01
[через две недели] | 2027-01-08
[5 января] | 2027-01-05
[十二月三十日] | 2026-12-30
[三天后] | 2026-12-28
"""

NOT_NAMED = """
03/04/2026
I finished the book in three days
Lo hice en dos días
We met this Sunday
kilka dni temu
every Monday
I work Monday to Friday
Monday, Wednesday and Friday
every other Monday and Thursday
I swim on Mondays
Tuesday evenings are free
the last Friday of the month
every year on 5 March
My birthday is 5 March
Black Friday deals
the next day
on our last night
Rome in a day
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
the Sunday Times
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


@pytest.mark.parametrize(("marked", "days"), rows(PLANNED))
def test_a_count_of_days_or_a_date_without_a_year_has_a_day_only_in_a_reminder(marked, days):
    words = marked[marked.index("[") + 1 : marked.index("]")]
    text = marked.replace("[", "").replace("]", "")
    assert (found(text), found(text, in_reminder=True)) == ([], [(words, days)])


@pytest.mark.parametrize("text", NOT_NAMED.strip().splitlines())
def test_other_words_name_no_day(text):
    assert found(text) == []


TUESDAY = date(2026, 10, 20)

OPEN = """
Ring the vet on [Monday] | 2026-10-26
I promised it on [Monday] | 2026-10-26
due [Wed] | 2026-10-21
Ring [Friday] 9 am | 2026-10-23
Ring [Friday], 9:30 | 2026-10-23
Mow at [the weekend] | 2026-10-24..2026-10-25
Pay it by [the end of the month] | 2026-10-31
Pay it by [the 3rd]. | 2026-11-03
on [the 3rd] | 2026-11-03
[in 2 months] | 2026-12-20
Renew on [March 5th] | 2027-03-05
[29 February] | 2028-02-29
Prune in [May] | 2027-05-01..2027-05-31
[this Monday] | 2026-10-26
On [Friday] Anna comes | 2026-10-23
Check every window on [Friday] | 2026-10-23
am [Freitag] zum Gericht | 2026-10-23
[vrijdag] bellen | 2026-10-23
comprar los billetes el [Domingo] | 2026-10-25
piscine [vendredi] | 2026-10-23
a Roma [sabato] | 2026-10-24
na [segunda] às 9 | 2026-10-26
w [sobotę] | 2026-10-24
к врачу в [среду] | 2026-10-21
[周六]买票 | 2026-10-24
[月曜日]に電話 | 2026-10-26
"""

IN_DOUBT = """
two days before Monday
a fortnight from Friday
two days from tomorrow
but not on Friday
Call on Friday the 30th
llamar el viernes 30
Read Monday's minutes
Rename the Friday playlist
every other Monday, Tuesday and Thursday
jeden Montag und Donnerstag
每周二和周四
Monday to Friday
a couple of days ago
next summer
in a week from the wedding
the song Yesterday
watch The Day After Tomorrow
The Day After Tomorrow is a film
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
"""


@pytest.mark.parametrize(("marked", "days"), rows(OPEN))
def test_open_words_have_a_day_only_in_a_reminder(marked, days):
    words = marked[marked.index("[") + 1 : marked.index("]")]
    text = marked.replace("[", "").replace("]", "")
    assert found(text, TUESDAY) == []
    assert found(text, TUESDAY, in_reminder=True) == [(words, days)]


@pytest.mark.parametrize("text", IN_DOUBT.strip().splitlines())
def test_in_doubt_even_a_reminder_has_no_day(text):
    assert found(text, TUESDAY) == found(text, TUESDAY, in_reminder=True) == []


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("I swam on Saturday", [17, 24]),
        ("I will swim on Saturday", [17, 24]),
        ("this Sunday", [18, 25]),
        ("this weekend", [17, 24]),
        ("last Monday", [12, 19]),
        ("next Friday", [23, 30]),
    ],
)
def test_a_search_gets_both_readings(text, days):
    [reading] = read_dates(text, TUESDAY)
    assert [first.day for first, _ in reading.periods] == days
    assert not reading.certain


@pytest.mark.parametrize(
    "marked",
    ["ligar |na sexta", "call |on Friday", "bellen |op vrijdag", "things to do |tomorrow"],
)
def test_a_mention_knows_its_preposition(marked):
    [mention] = read_dates(marked.replace("|", ""), TUESDAY)
    assert mention.around.lead_start() == marked.index("|")


def test_next_friday_is_ambiguous_while_this_week_still_has_one():
    assert found("next Friday", date(2026, 12, 21)) == []
    assert found("next Friday", date(2026, 12, 26)) == [("next Friday", "2027-01-01")]


def test_only_words_with_a_year_are_explicit():
    mentions = read_dates("İİ tomorrow; 5 Jan; 5 May 2027; 2027-05-05", FRIDAY)
    assert [each.is_explicit for each in mentions] == [False, False, True, True]
    assert mentions[0].start == 3


PIECES = (NAMED + NOT_NAMED).replace("[", " ").replace("]", " ").split()


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.sampled_from([" ", ""]), st.dates()
)
def test_any_text_on_any_day_gives_mentions_in_order(pieces, between, today):
    text, end = between.join(pieces), 0
    for each in read_dates(text, today):
        assert end <= each.start < each.end <= len(text)
        assert all(first <= last for first, last in each.periods)
        end = each.end
