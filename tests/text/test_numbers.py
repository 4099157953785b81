import pytest

from context_agent.text.terms import is_vague, terms


def shared(one, other):
    return {term for term in set(terms(one)) & set(terms(other)) if not is_vague(term)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("v14.2.1", "14.2.1"),
        ("python3.11", "3.11"),
        ("2.0.4-rc1", "v2.0.4"),
        ("$1,250", "1250"),
        ("1.250,00 €", "1250"),
        ("1 250", "1250"),
        ("12'500", "12,500.00"),
        ("1,25,000", "125000"),
        ("3,5", "3.5"),
        ("250mg", "250 mg"),
        ("415-555-0142", "4155550142"),
        ("(415) 555-0142", "+14155550142"),
        ("+44 20 7946 0958", "02079460958"),
        ("06.12.34.56.78", "0612345678"),
        ("06-12-3456", "06123456"),
        ("45.67.2019", "45672019"),
        ("2034-56-78", "20345678"),
        ("2345-1234", "23451234"),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02"),
        ("9FCEB02D0AE5", "9fceb02d0"),
        ("4c1d2edb77a0", "4c1d2ed"),
        ("٤٤٧١", "4471"),
    ],
)
def test_two_ways_to_write_a_number_share_a_term(one, other):
    assert shared(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("v14.2.1", "1421"),
        ("14.2.1", "14.2.2"),
        ("1,250", "12.50"),
        ("0.125", "0125"),
        ("2026-10-21", "0261021"),
        ("21.10.2026", "1102026"),
        ("10/21/2026", "0212026"),
        ("1998-2004", "9982004"),
        ("4155550142", "4155550143"),
        ("9fceb02d0ae5", "9fceb03"),
    ],
)
def test_different_numbers_stay_apart(one, other):
    assert not shared(one, other)
