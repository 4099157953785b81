import pytest

from context_agent.skills.catalog import Catalog
from context_agent.skills.router import SkillRouter


@pytest.fixture
def catalog(store):
    return Catalog(store)


@pytest.fixture
def router(catalog):
    return SkillRouter(catalog, max_active=2, enabled=True)


@pytest.fixture
def add_skill(root):
    """Write a skill into the store, or into the folder `into`. Returns its SKILL.md."""

    def add(name, description="Bake bread.", body="Knead well.", into=root / "skills", extra=""):
        path = into / name / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        text = f"---\nname: {path.parent.name}\ndescription: {description}\n{extra}---\n\n{body}\n"
        path.write_bytes(text.encode())
        return path

    return add
