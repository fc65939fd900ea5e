import pytest

from hardgate.model.errors import InputError
from hardgate.store.pages import PagesFolder
from support.project import Project
from support.repositories import add_origin, clone, repository_of, snapshot


@pytest.fixture
def site(tmp_path):
    site = Project(tmp_path / "site")
    site.write("index.html", "report")
    site.write('_runs/舊 "a".html', "old")
    return site


def pages_branch(project, *names):
    project.commit()
    project.git("checkout", "-q", "--orphan", "gh-pages")
    for name in names:
        project.write(name, "mine")
    project.commit("My pages")
    return add_origin(project)


def put(job, site, folder="evals", branch="gh-pages"):
    return PagesFolder(repository_of(job), branch, folder, options="").publish(site.root)


def listed(origin, branch="gh-pages"):
    return set(origin.git("ls-tree", "-rz", "--name-only", branch).split("\0")[:-1])


def test_only_the_sites_folder_is_replaced(project, site):
    origin = pages_branch(project, "index.html", "evals-notes/a.html", "CNAME")
    mine, job = listed(origin), clone(origin, "job", "--depth=1")
    before = snapshot(job)
    assert put(job, site)
    assert 'evals/_runs/舊 "a".html' in listed(origin)
    assert not put(job, site)
    (site.root / '_runs/舊 "a".html').unlink()
    assert put(job, site)
    ours = {".nojekyll", "evals/.nojekyll", "evals/.hardgate-site", "evals/index.html"}
    assert listed(origin) == mine | ours
    assert origin.git("log", "--format=%s", "gh-pages").splitlines()[2] == "My pages"
    assert snapshot(job) == before


def test_a_new_branch_can_hold_the_site_at_its_root(project, site):
    origin = pages_branch(project)
    assert put(project, site, ".", "reports")
    assert {"index.html", ".nojekyll"} <= listed(origin, "reports")


def test_the_users_own_pages_are_never_replaced_or_left_unbuilt(project, site):
    origin = pages_branch(project, "index.md", "docs/guide.html")
    for folder in ("docs", "/", "index.md/evals", "../up", "a/.git"):
        with pytest.raises(InputError, match="folder"):
            put(project, site, folder)
    assert put(project, site)
    assert ".nojekyll" not in listed(origin)
