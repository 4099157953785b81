import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from context_agent import limits
from context_agent.errors import ArgumentError, ContextAgentWarning, LimitError, StoreError
from context_agent.skills.catalog import Catalog


@pytest.fixture(params=["store", "skill_dirs"])
def place(request, store, root, tmp_path):
    """A catalog, and a folder from which it loads."""
    if request.param == "store":
        return Catalog(store), root / "skills"
    folder = tmp_path / "shared"
    folder.mkdir()
    return Catalog(store, [folder]), folder


def test_the_later_place_wins(store, add_skill, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    paths = [add_skill("debugging", body=folder.name, into=folder) for folder in (first, second)]
    paths.append(add_skill("debugging", body="store"))
    catalog = Catalog(store, [first, str(second)])
    for expected in ("store", "second", "first"):
        assert catalog.skills()["debugging"].body == expected
        paths.pop().unlink()
    assert catalog.skills()["debugging"].body.startswith("Find the cause")


def test_additions_edits_and_deletions_count_at_once(place, add_skill):
    catalog, folder = place
    assert "baking" not in catalog.skills()
    path = add_skill("baking", body="Monday", into=folder)
    assert catalog.skills()["baking"].body == "Monday"
    before = path.stat()
    add_skill("baking", body="Friday", into=folder)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert catalog.skills()["baking"].body == "Friday"
    shutil.rmtree(folder)
    assert "baking" not in catalog.skills()


def test_an_unchanged_catalog_is_the_same_object_and_creates_nothing(catalog, root):
    assert catalog.skills() is catalog.skills()
    assert list(root.iterdir()) == []


def test_a_store_without_a_folder_is_read_through_its_storage():
    files = {"skills/tea/SKILL.md": b"---\ndescription: Tea.\n---\nSteep.", "skills/tea/a": b"A"}
    files["skills/tea/samples/SKILL.md"] = files["skills/tea/SKILL.md"]

    class InMemory:
        location = "in memory"
        lock = root = None
        cache_dir = Path("no cache")
        read = files.get

        def list(self, folder, suffix=""):
            wanted = [p for p in files if p.startswith(f"{folder}/") and p.lower().endswith(suffix)]
            return {path: (len(files[path]),) for path in wanted}

    catalog = Catalog(SimpleNamespace(storage=InMemory()))
    assert catalog.folder_of("tea").files().keys() == {"SKILL.md", "a", "samples/SKILL.md"}
    assert "samples" not in catalog.skills()
    assert catalog.folder_of("tea").read("a") == "A"


@pytest.mark.parametrize("entry", ["missing", "", __file__, 7, "a\0b"])
def test_an_entry_that_is_not_a_folder_is_refused_by_name(store, entry):
    with pytest.raises(ArgumentError, match="skill_dirs") as caught:
        Catalog(store, [entry])
    assert repr(entry) in str(caught.value)


def test_skills_are_found_as_people_arrange_them(place, add_skill):
    catalog, folder = place
    add_skill("kitchen/baking", into=folder)
    add_skill("kitchen/baking/examples/sample", into=folder)
    (folder / "kitchen/up").symlink_to(folder)
    path = add_skill("tea", into=folder)
    path.rename(path.with_name("skill.md"))
    path.with_name("old-skill.md").write_text("A draft.")
    assert {"baking", "tea"} <= set(catalog.skills())
    assert "sample" not in catalog.skills()
    assert catalog.folder_of("tea").read().endswith("Knead well.\n")


def test_an_entry_of_skill_dirs_may_be_one_skill(store, add_skill, tmp_path):
    folder = add_skill("baking", into=tmp_path).parent
    assert Catalog(store, [folder]).folder_of("baking").files().keys() == {"SKILL.md"}


def test_a_broken_skill_is_skipped_and_reported_once_for_each_version(place, add_skill):
    catalog, folder = place
    add_skill("tea", into=folder)
    path = add_skill("baking", into=folder)
    for text in ("Knead.", "Knead more."):
        path.write_text(text)
        with pytest.warns(ContextAgentWarning, match=r"baking/SKILL.md:1: no front matter") as seen:
            catalog.skills()
            path.touch()
            assert "baking" not in catalog.skills()
        assert len(seen) == 1
        assert "tea" in catalog.skills()


def test_an_unreadable_skill_is_reported(catalog, store, add_skill, monkeypatch):
    def refuse(path):
        raise StoreError(f"cannot read {path}: Permission denied")

    add_skill("baking")
    monkeypatch.setattr(store.storage, "read", refuse)
    with pytest.warns(ContextAgentWarning, match="Permission denied"):
        assert "baking" not in catalog.skills()


def test_a_skill_without_a_folder_is_reported(catalog, add_skill, root):
    add_skill("baking").rename(root / "skills/baking.md")
    (root / "skills/README.md").write_text("Mine.")
    with pytest.warns(ContextAgentWarning, match="Move it to skills/baking/SKILL.md"):
        catalog.skills()


def test_of_two_with_one_name_the_one_in_that_folder_stays(catalog, add_skill, root):
    folder = add_skill("baking").parent
    for copy in ("a-copy", "baking 2"):
        shutil.copytree(folder, root / "skills" / copy)
    with pytest.warns(ContextAgentWarning, match="skills/baking/SKILL.md has the same name"):
        assert catalog.skills()["baking"].origin == "skills/baking/SKILL.md"


def test_a_skill_past_the_size_limit_is_refused(catalog, add_skill):
    add_skill("baking", body="x" * limits.SKILL_BYTES)
    with pytest.warns(ContextAgentWarning, match="the limit is 1,000,000"):
        assert "baking" not in catalog.skills()


def test_skills_past_the_limit_are_refused(catalog, add_skill, monkeypatch):
    monkeypatch.setattr(limits, "SKILLS", 6)
    add_skill("baking")
    add_skill("tea")
    with pytest.warns(ContextAgentWarning, match="tea/SKILL.md:1: the limit is 6 skills"):
        assert len(catalog.skills()) == 6


def test_a_skills_files_are_listed_and_read(place, add_skill):
    catalog, folder = place
    home = add_skill("baking", into=folder).parent
    (home / "notes").mkdir()
    (home / "notes/rye.txt").write_bytes("Café\r\n".encode("utf-16"))
    assert catalog.folder_of("Baking").files().keys() == {"SKILL.md", "notes/rye.txt"}
    for path in ("notes/rye.txt", "./notes/rye.txt", "notes\\rye.txt"):
        assert catalog.folder_of("baking").read(path) == "Café\n"


def test_nothing_outside_the_skills_folder_is_read(place, add_skill, tmp_path):
    catalog, folder = place
    home = add_skill("baking", into=folder).parent
    add_skill("baking-more", into=folder)
    private = tmp_path / "private"
    private.mkdir()
    (private / "diary.md").write_text("Private.")
    (home / "link.md").symlink_to(private / "diary.md")
    (home / "linked").symlink_to(private)
    (home / ".env").write_text("Private.")
    assert catalog.folder_of("baking").files().keys() == {"SKILL.md"}
    outside = ["../baking-more/SKILL.md", str(private / "diary.md"), "/SKILL.md"]
    for path in [*outside, "link.md", "linked/diary.md", ".env", "", "a\0b", None]:
        with pytest.raises(ArgumentError, match="not a file of this skill"):
            catalog.folder_of("baking").read(path)


def test_a_skills_folder_may_be_a_link(place, add_skill, tmp_path):
    catalog, folder = place
    home = add_skill("baking", into=tmp_path / "vault").parent
    (home / "rye.md").write_text("Rye.")
    folder.mkdir(exist_ok=True)
    (folder / "baking").symlink_to(home)
    assert catalog.folder_of("baking").read("rye.md") == "Rye."


def test_only_text_of_a_bounded_size_is_read(catalog, add_skill):
    home = add_skill("baking").parent
    (home / "loaf.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    (home / "big.txt").write_text("x" * (limits.SKILL_BYTES + 1))
    with pytest.raises(ArgumentError, match="not a text file"):
        catalog.folder_of("baking").read("loaf.png")
    with pytest.raises(LimitError, match=r"big\.txt has 1,000,001 bytes"):
        catalog.folder_of("baking").read("big.txt")
