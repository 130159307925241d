from tests.llvm import CORPUS
from triage import intake
from triage.cases import projects
from triage.cases.history import toolchains
from triage.cases.models import Bucket, Case

CRASHES = CORPUS / "reports/consteval-await-suspend.cpp"


def add(project, name="a.cpp"):
    report = intake.read_file(CRASHES, registry=toolchains.registry())
    return projects.record(project, name, "1", projects.draft_of(name, report), [toolchains.named("opt-22")]).case


def test_a_project_is_found_by_its_location_and_never_by_a_name_that_it_was_not_given(db):
    first, other = projects.opened("", "/a/app/c.json", "app"), projects.opened("", "/b/app/c.json", "app")
    assert (first.name, other.name) == ("app", "app-2")
    assert projects.opened("", "/b/app/c.json", "app") == projects.opened("app-2", "/ci/c.json", "") == other


def test_a_case_stays_while_another_project_has_it_or_once_it_is_reported(store):
    one, two = projects.opened("one", "/1", ""), projects.opened("two", "/2", "")
    case = add(one)
    assert add(two) == case and projects.delete(one) == 0
    store.work()

    Bucket.objects.update(status=Bucket.Status.REPORTED)
    projects.record(two, "a.cpp", "2", None)
    assert list(Case.objects.all()) == [case] and not two.cases.exists()

    Bucket.objects.update(status=Bucket.Status.OPEN)
    add(two)
    projects.keep_only(two, [])
    assert not Case.objects.exists()
