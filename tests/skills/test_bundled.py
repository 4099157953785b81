import re
from pathlib import Path

import pytest
import skills_ref

from context_agent.skills.skill import parse_skill
from context_agent.text.tokens import estimate_tokens

HERE = Path(__file__).parent
FOLDERS = sorted(path.parent for path in (HERE.parent.parent / "skills").glob("*/SKILL.md"))


def test_five_skills_are_bundled(catalog):
    names = ["debugging", "meeting-notes", "plan-todos", "record-decision", "weekly-review"]
    assert list(catalog.skills()) == [folder.name for folder in FOLDERS] == names


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_bundled_skill_is_valid_and_compact(catalog, folder):
    skill = catalog.skills()[folder.name]
    assert skills_ref.validate(folder) == []
    assert skill.description == skills_ref.read_properties(folder).description
    assert skill == parse_skill(skill.origin, folder.name, (folder / "SKILL.md").read_bytes())
    assert estimate_tokens(skill.body) < 400


@pytest.mark.parametrize(("half", "start"), [("tuning", 0), ("held out", 1)])
def test_most_tasks_find_their_skill_and_few_other_messages_do(router, half, start):
    def chosen(request):
        router.forget_topic()
        return [skill.name for skill in router.choose(request)]

    text = (HERE / "requests.txt").read_text(encoding="utf-8")
    groups = re.findall(r"^\[(.+)\]\n((?:.+\n)+)", text, re.MULTILINE)
    requests = {name: lines.splitlines()[start::2] for name, lines in groups}
    false = [bool(chosen(request)) for request in requests.pop("none")]
    right = [chosen(request) == [name] for name, lines in requests.items() for request in lines]
    print(f"{half}: {sum(right)}/{len(right)} right, {sum(false)}/{len(false)} false alarms")
    assert sum(right) >= 2 / 3 * len(right)
    assert sum(false) <= 0.1 * len(false)
