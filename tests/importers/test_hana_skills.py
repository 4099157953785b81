import pytest

from context_agent.skills.catalog import Catalog

SKILLS = """\
# Our skills

## Scope

Not a skill.

## hive_check

Status: draft

Goal:
- Inspect a hive: brood, stores
- and signs of swarming.

Workflow:
1. Open the hive.

```markdown
## not_a_skill
```

### Afterwards

Close it.

## honey_label

Goal: Write a jar's label.
Rules:
- Name the flower.

## no_goal

Goal:

Rules:
- None.
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_section_becomes_a_skill_described_by_its_goal(bring, store, encoding):
    report = bring(SKILLS.replace("\n", "\r\n").encode(encoding), "skills.md")
    assert report.skills == ["hive-check", "honey-label"]
    check, label = map(Catalog(store).find, report.skills)
    assert check.description == "Inspect a hive: brood, stores and signs of swarming."
    assert "## not_a_skill" in check.body
    assert check.body.endswith("Close it.")
    assert label.description == "Write a jar's label."
    assert "skills.md:3: “Scope” is no skill" in report.passed_over[0]
    (problem,) = report.problems
    assert "skills.md:32: no_goal has no `Goal:`" in problem


@pytest.mark.parametrize("folder", ["hive-check", "Hive_Check"])
def test_a_skill_of_the_same_name_is_never_overwritten(bring, root, folder):
    (mine := root / "skills" / folder / "SKILL.md").parent.mkdir(parents=True)
    mine.write_text("Edited by hand.")
    report = bring(SKILLS, "skills.md")
    assert report.skills == ["honey-label"]
    assert "has its own skills/hive-check" in report.passed_over[1]
    assert mine.read_text() == "Edited by hand."


def test_a_name_cannot_lead_out_of_the_store(bring):
    report = bring("## ../../up\n\nGoal: Leave.\n", "skills.md")
    assert not report.skills
    assert "may hold only" in report.problems[0]


def test_a_goal_ends_at_a_code_block(bring, store):
    bring("## weigh\n\nGoal: Weigh a hive.\n```\nscale --read\n```\n", "skills.md")
    assert Catalog(store).find("weigh").description == "Weigh a hive."
