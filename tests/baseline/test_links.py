"""A link in the baseline's tree must not lead it to the candidate's sources."""

import pytest

# The places at which npm, pnpm and Composer link a workspace's package.
LINKS = [
    "node_modules/lib",
    "node_modules/@acme/lib",
    "node_modules/.pnpm/node_modules/@acme/lib",
    "node_modules/other/node_modules/lib",
    "vendor/acme/lib",
]
CAUGHT = {"regression_detected", "cases_failed"}


def checked(project, package, setup=None, **target):
    """The change breaks `lib`, which the target reads from `package`."""
    if setup:
        target["setup"] = ["sh", project.write("../setup.sh", setup).as_posix()]
    project.write(".gitignore", "/node_modules\n/vendor\n/data\n/dist\n")
    target.setdefault("command", ["cat", f"{package}/index.js"])
    project.suite(target=target, cases=[{"id": "a", "expected": "good", "gate": True}])
    for code in ("good", "bad"):
        project.write("packages/lib/index.js", code)
        project.commit()
    return project.check()


def link(project, name, to):
    path = project.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(to)


def borrowing(project, folder):
    return f"[ -e {folder} ] || ln -s {project.root}/{folder} {folder}"


@pytest.mark.parametrize("package", LINKS)
def test_linked_packages_that_hold_the_candidate_are_not_comparable(quick, package):
    link(quick, package, "../" * package.count("/") + "packages/lib")
    folder = package.partition("/")[0]
    outcome = checked(quick, package, borrowing(quick, folder))
    assert "not_comparable" in outcome.reasons
    problem = outcome.suite["baseline"]["problem"]
    assert f"`{folder}`" in problem and "`packages/lib`" in problem


def test_a_committed_link_counts_too(quick):
    link(quick, "node_modules/lib", "../packages/lib")
    link(quick, "app/node_modules", quick.root / "node_modules")
    assert "not_comparable" in checked(quick, "app/node_modules/lib").reasons


def test_so_does_a_variable(quick):
    link(quick, "node_modules/lib", "../packages/lib")
    env = {"NODE_PATH": str(quick.root / "node_modules")}
    command = ["sh", "-c", "cat $NODE_PATH/lib/index.js"]
    assert "not_comparable" in checked(quick, "", command=command, env=env).reasons


def test_so_does_a_package_that_pnpm_hard_links(quick):
    package = "node_modules/.pnpm/lib@file+packages+lib/node_modules/lib"
    quick.write(f"{package}/index.js", "bad")
    assert "not_comparable" in checked(quick, package, borrowing(quick, "node_modules")).reasons


def test_so_does_a_linked_build(quick):
    quick.write("dist/index.js", "bad")
    assert "not_comparable" in checked(quick, "dist", borrowing(quick, "dist")).reasons


def test_a_link_to_a_source_is_led_to_the_baselines_own(quick):
    link(quick, "node_modules/lib", "../packages/lib")
    setup = f"mkdir -p node_modules; {borrowing(quick, 'node_modules/lib')}"
    assert checked(quick, "node_modules/lib", setup).reasons == CAUGHT


def test_linked_packages_of_others_and_ignored_data_are_shared(quick):
    quick.write("node_modules/.pnpm/pad@1.0.0/node_modules/pad/index.js", "")
    link(quick, "node_modules/pad", ".pnpm/pad@1.0.0/node_modules/pad")
    link(quick, "node_modules/.bin/pad", "../pad/index.js")
    quick.write("data/weights.bin", "")
    setup = "\n".join(borrowing(quick, folder) for folder in ("node_modules", "data"))
    command = ["cat", "node_modules/pad/index.js", "data/weights.bin", "packages/lib/index.js"]
    assert checked(quick, "", setup, command=command).reasons == CAUGHT
