import shutil

import pytest

from context_agent.errors import ArgumentError
from context_agent.skills.router import SkillRouter
from context_agent.skills.skill import Skill

PLAN = "Help me plan the move to Ghent"
SHEETS = (
    "Use this skill whenever the user wants to open, repair or produce a spreadsheet, be it an "
    ".ods or a .csv file. That covers adding columns, writing formulas, drawing charts, sorting "
    "rows, pivot tables, budgets, capital and interest schedules, timetables, and tidying exports "
    "from a bank or a shop into a proper spreadsheet. Trigger even if the user only says "
    "'crunch these numbers'. Do NOT use for wedding invitations or birthday cards."
)


def chosen(router, request):
    return [skill.name for skill in router.choose(request)]


@pytest.mark.parametrize(
    "request_",
    [
        "capital of France",
        "hi, how are you?",
        "My dog is called Biscuit",
        "What did we decide about the database?",
        "when is my meeting?",
        "What were the action items?",
        "Remind me to do the weekly review",
        "I have a meeting with Anna",
        "Which bank holiday comes after Easter?",
        "Design wedding invitations and birthday cards",
        "I want to use something that the user wants",
        "",
        "* ? \ud800",
    ],
)
def test_an_unrelated_request_chooses_nothing(router, add_skill, request_):
    add_skill("sheets", SHEETS)
    assert chosen(router, request_) == []


@pytest.mark.parametrize(
    "request_",
    ["Make me a spreadsheet", "Add a column to sales.csv", "Could you crunch these numbers?"],
)
def test_a_long_description_is_routed(router, add_skill, request_):
    add_skill("sheets", SHEETS)
    assert chosen(router, request_) == ["sheets"]


@pytest.mark.parametrize("others", [0, 1, 300])
def test_the_size_of_the_catalog_does_not_matter(others):
    skills = {
        f"craft{n}": Skill(f"craft{n}", f"Look after a tool{n} at home.", "Oil it.", "")
        for n in range(others)
    }
    skills["loaves"] = Skill("loaves", "Bake sourdough bread at home.", "Knead.", "")

    class Fixed:
        def skills(self):
            return skills

    router = SkillRouter(Fixed(), 2, True)
    assert chosen(router, "How do I bake bread?") == ["loaves"]
    assert chosen(router, "Drive me home") == []


@pytest.mark.parametrize(
    ("description", "request_"),
    [
        ("烘焙面包和蛋糕，调整配方。", "帮我烘焙面包"),
        ("Печь хлеб на закваске.", "Нужен рецепт хлеба с закваской"),
    ],
)
def test_other_scripts_are_routed(router, add_skill, description, request_):
    add_skill("oven", description)
    assert chosen(router, request_) == ["oven"]
    assert chosen(router, "下周三去杭州看牙医") == []


def test_the_request_around_pasted_text_decides(router):
    pasted = "12:00 worker ready\n" * 100 + "agenda minutes weekly review\n" + "12:01 idle\n" * 100
    assert chosen(router, f"{pasted}Please debug this crash") == ["debugging"]


def test_two_tasks_choose_two_skills_up_to_the_maximum(catalog):
    request = "Take minutes, then help me decide"
    both = chosen(SkillRouter(catalog, 2, True), request)
    assert sorted(both) == ["meeting-notes", "record-decision"]
    assert chosen(SkillRouter(catalog, 1, True), request) == both[:1]
    assert chosen(SkillRouter(catalog, 0, True), request) == []


@pytest.mark.parametrize(
    "follow_up",
    [
        "yes, go on",
        "and the second one?",
        "Yes, go with that",
        "why?",
        "2",
        "shorter please",
        "tell me more",
        "move step 3 to Friday",
        "and in Ghent?",
    ],
)
def test_a_skill_stays_through_follow_ups(router, follow_up):
    router.choose(PLAN)
    assert chosen(router, follow_up) == chosen(router, follow_up) == ["plan-todos"]


@pytest.mark.parametrize(
    "new_topic",
    [
        "capital of France",
        "weather?",
        "ok, what time is it?",
        "and is it raining?",
        "what is 7 times 8",
        "7 + 8",
        "how are you?",
        "ok thanks",
        "Who won the second world war?",
        "When is my move?",
    ],
)
def test_a_new_topic_ends_it(router, new_topic):
    router.choose(PLAN)
    assert chosen(router, new_topic) == []
    assert chosen(router, "yes, go on") == []


def test_forgetting_the_topic_keeps_what_is_forced(router):
    router.force("debugging")
    router.choose(PLAN)
    router.forget_topic()
    assert chosen(router, "yes, go on") == ["debugging"]


def test_forced_skills_come_first_and_use_no_place(catalog):
    router = SkillRouter(catalog, 1, True)
    assert router.force("Weekly_Review").name == "weekly-review"
    assert chosen(router, f"Do my weekly review. {PLAN}") == ["weekly-review", "plan-todos"]
    assert [skill.name for skill in router.active()] == ["weekly-review", "plan-todos"]


def test_forcing_and_blocking_undo_each_other_on_one_router_only(router, catalog):
    router.force("plan-todos")
    router.choose(PLAN)
    router.block("PLAN_TODOS")
    assert (router.forced, router.blocked) == (set(), {"plan-todos"})
    assert router.active() == router.choose(PLAN) == []
    assert chosen(SkillRouter(catalog, 2, True), PLAN) == ["plan-todos"]
    router.force("plan-todos")
    assert (router.forced, router.blocked) == ({"plan-todos"}, set())


@pytest.mark.parametrize("name", ["weekly-reveiw", "weekly"])
def test_an_unknown_name_gets_the_nearest(router, name):
    for call in (router.force, router.block):
        with pytest.raises(ArgumentError, match=r"^Unknown skill .* weekly-review"):
            call(name)
    assert router.forced == router.blocked == set()


def test_nothing_is_active_while_skills_are_off(router):
    router.force("debugging")
    router.enabled = False
    assert router.choose(PLAN) == router.active() == []
    router.enabled = True
    assert chosen(router, PLAN) == ["debugging", "plan-todos"]


def test_a_skill_for_manual_use_is_never_chosen(router, add_skill):
    add_skill("baking", extra="disable-model-invocation: true\n")
    assert chosen(router, "Bake bread") == []
    router.force("baking")
    assert chosen(router, "Bake bread") == ["baking"]


def test_routing_follows_the_files(router, add_skill):
    add_skill("kitchen", "Bake bread.")
    assert chosen(router, "Bake some bread") == ["kitchen"]
    path = add_skill("kitchen", "Brew tea.")
    assert chosen(router, "Brew some tea") == ["kitchen"]
    router.force("kitchen")
    shutil.rmtree(path.parent)
    assert router.active() == router.choose("go on") == []


def test_the_dot_of_an_abbreviation_does_not_change_the_choice(router):
    question = "What did I write in the meeting notes and action items for Dr. Okafor?"
    assert chosen(router, question) == chosen(router, question.replace(".", "")) == []
