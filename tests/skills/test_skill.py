import unicodedata

import pytest

from context_agent.errors import ArgumentError
from context_agent.skills.skill import Skill, parse_skill
from context_agent.text.tokens import estimate_tokens

CLEAN = "---\nname: baking\ndescription: Bake a crème brûlée.\n---\n\n# Crème\n\nWhisk well.\n"
STEP = "Fold the dough over itself, turn the bowl and wait. " * 4
SECTIONS = (
    f"Intro.\n\n## Mix\n\n{STEP}\n\n```sh\n# not a heading\nmix\n```\n\n"
    f"Shape\n-----\n\n{STEP}\n\n## Bake\n\n### Oven\n\n{STEP}"
)


def parse(raw):
    return parse_skill("b/SKILL.md", "b", raw if isinstance(raw, bytes) else raw.encode())


def skill(body="Knead.", description="Bake."):
    return Skill("baking", description, body, "b/SKILL.md")


@pytest.mark.parametrize(
    "raw",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.rstrip(),
        "\n" + CLEAN,
        CLEAN.replace("name: baking", "Name: Baking"),
        CLEAN.replace("description: Bake a", "description: >\n  Bake\n  a"),
        CLEAN.replace("description: Bake a", "tags: [a, b\ndescription: >-\n  Bake\n  a"),
        CLEAN.replace("Bake a crème brûlée.", '"Bake a crème brûlée."\nhint: a: b'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(raw):
    expected = skill("# Crème\n\nWhisk well.", "Bake a crème brûlée.")
    assert parse(raw) == expected


@pytest.mark.parametrize("description", ["Use when: baking", "no", "Bake. " * 400 + "Done"])
def test_a_description_is_kept_as_typed(description):
    assert parse(f"---\ndescription: {description}\n---\nKnead.").description == description


def test_the_name_comes_from_the_front_matter_or_else_the_folder():
    assert parse("---\nname: Rye_Bread Tips\ndescription: x\n---\nKnead.").name == "rye-bread-tips"
    assert parse("---\ndescription: x\n---\nKnead.").name == "b"


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ("", ":1: no front matter"),
        ("---\nname: b\ndescription: x\nKnead.", ":1: no front matter"),
        ("---\nname: b\n---\nKnead.", ":1: no description"),
        ("---\ndescription: x\n---\n\n", ":3: no instructions"),
        (CLEAN + "\0\1\2", ":9: binary content"),
        (CLEAN + "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n", ":9: merge conflict"),
        (CLEAN.replace("baking", "b" * 65), ":1: the name is longer than 64"),
        (f"---\nname: &a b\nx: [{'*a, ' * 30}]\n---\nKnead.", ":1: .* aliases; the limit is"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(raw, message):
    with pytest.raises(ArgumentError, match=f"^b/SKILL.md{message}"):
        parse(raw)


def test_a_skill_may_show_merge_markers_in_a_fence():
    assert "<<<<<<< ours" in parse(CLEAN + "```\n<<<<<<< ours\n```\n").body


@pytest.mark.parametrize(
    ("description", "summary"),
    [
        ("Bake bread. Use for loaves.", "Bake bread."),
        ("Edit .csv files, e.g. Excel exports. More.", "Edit .csv files, e.g. Excel exports."),
        ("烤面包。用于面团。", "烤面包。"),
        ("bread " * 50, "bread " * 15 + "bread…"),
        ("面" * 300, "面" * 99 + "…"),
    ],
)
def test_the_summary_is_one_short_sentence(description, summary):
    assert skill(description=description).summary == summary


def test_a_body_that_fits_is_whole():
    assert skill(SECTIONS).fit(10_000, len) == f"Skill: baking\n\n{SECTIONS}"


def test_a_long_body_is_cut_between_sections_and_names_the_rest():
    assert skill(SECTIONS).fit(450, len).endswith("```\n\n[Left out for length: Shape; Bake; Oven]")
    assert skill(SECTIONS).fit(700, len).endswith("wait.\n\n[Left out for length: Bake; Oven]")


def test_a_long_first_section_is_cut_between_list_items():
    text = skill(f"# Bread\n\n1. {STEP}\n2. {STEP}\n\n## Serve\n\nSlice.").fit(350, len)
    notice = "[Left out for length: the rest of this section; Serve]"
    assert text.endswith(f"1. {STEP.strip()}\n\n{notice}")


def test_a_heading_alone_is_not_worth_sending():
    assert skill(f"# Bread\n\n{STEP}").fit(100, len) == ""


def test_the_notice_stays_short_for_many_sections():
    text = skill("\n\n".join(f"## Part {n}\n\n{STEP}" for n in range(200))).fit(400, len)
    assert text.endswith("Part 5; Part 6; and 193 more]")


def test_no_budget_is_passed_and_no_fence_left_open():
    for budget in range(-1, 300):
        text = skill(SECTIONS).fit(budget, estimate_tokens)
        assert estimate_tokens(text) <= max(budget, 0)
        assert text.count("```") % 2 == 0
