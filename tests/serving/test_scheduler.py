import pytest

from ptm_core.errors import LabError
from ptm_core.serving.scheduling.scheduler import GIVE_WAY_SECONDS
from tests.serving.toys import Bench, counting


@pytest.fixture
def make():
    benches = []
    yield lambda **limits: benches.append(Bench(**limits)) or benches[-1]
    for bench in benches:
        bench.scheduler.close()


@pytest.fixture
def bench(make):
    return make()


def refusal(call, *args, **kwargs):
    with pytest.raises(LabError) as refused:
        call(*args, **kwargs)
    assert refused.value.message.text("zh")
    return refused.value.message.key.rpartition(".")[2]


def test_many_jobs_get_a_visitor_no_more_turns(bench):
    bench.add("ann", *map(counting, "abcd"))
    bench.add("bo", counting("x"))
    order = bench.turns(16)
    assert order.count("x") == 8
    assert [order.count(name) for name in "abcd"] == [2] * 4


@pytest.mark.parametrize(
    ("gives_way", "visitors", "pages_waited_ago", "waits"),
    [
        (True, 61, 1, True),
        (True, 50, 1, False),
        (True, 61, 3, False),
        (False, 61, 1, False),
    ],
)
def test_slices_wait_only_while_a_large_class_fills_the_server(
    make, gives_way, visitors, pages_waited_ago, waits
):
    bench = make(gives_way=gives_way)
    bench.add("ann", counting("a"))
    bench.begun()
    for number in range(visitors):
        bench.scheduler.touch(str(number))
    bench.scheduler.crowd.kept_waiting()
    bench.turn(pages_waited_ago)
    if waits:
        assert bench.idle()
        bench.now += GIVE_WAY_SECONDS
    assert bench.turn() == "a"


def test_it_is_time_that_is_shared_and_not_turns(bench):
    bench.add("ann", counting("a"))
    bench.add("bo", counting("x"))
    order = bench.turns(25, lambda name: 2.0 if name == "a" else 0.5)
    assert order.count("a") == 5


def test_a_newcomer_goes_next_but_is_owed_nothing(bench):
    bench.add("ann", counting("a"))
    bench.turns(20)
    bench.begun()
    bench.add("bo", counting("x"))
    order = bench.turns(11)
    assert order[:2] == "ax"
    assert order.count("x") <= 6


def test_a_large_group_leaves_room_for_the_same_visitors_run(bench):
    bench.add("ann", *map(counting, "abcdefgh"), kind="experiment", group="units")
    bench.add("ann", counting("x"))
    assert bench.turns(10).count("x") == 5


def test_the_places_shown_are_the_order_served(bench):
    bench.add("a", counting("a", 1))
    bench.begun()
    for name in "bcd":
        bench.add(name, counting(name, 1))
    jobs = [bench.job(name) for name in "abcd"]
    assert [job.status for job in jobs] == ["running", "waiting", "waiting", "waiting"]
    assert [(job.position, job.wait) for job in jobs] == [(0, 0), (1, 0.5), (2, 1.0), (3, 1.5)]
    assert bench.turns(4) == "abcd"


def test_the_time_left_counts_the_queue(bench):
    bench.add("ann", counting("a", 10))
    bench.begun()
    bench.add("bo", counting("x", 3))
    bench.turns(2, 1.0)
    assert bench.job("ann").seconds_left == pytest.approx(9 + 2)


def test_pausing_is_immediate_and_resuming_loses_nothing(bench):
    (job,) = bench.add("ann", counting("a", 4))
    bench.turns(2)
    bench.begun()
    bench.scheduler.hold("ann", job.id, "paused")
    bench.turn()
    assert bench.idle()
    assert (bench.job("ann").status, bench.job("ann").value.done) == ("paused", 2)
    bench.scheduler.proceed("ann", job.id, lambda work: work)
    bench.turns(2)
    assert (bench.job("ann").status, bench.job("ann").progress) == ("finished", 1)


def test_identical_work_is_computed_once_even_for_a_latecomer(bench):
    for visitor in range(30):
        bench.add(str(visitor), counting("a", 3, shared=True))
    bench.turns(3)
    assert {bench.job(str(visitor)).status for visitor in range(30)} == {"finished"}
    (late,) = bench.add("late", counting("a", 3, shared=True))
    assert (late.status, late.shared, bench.job("0").shared) == ("finished", True, False)
    assert bench.idle()


def test_private_work_is_never_joined(bench):
    jobs = [bench.add(owner, counting("a"))[0] for owner in ("ann", "bo")]
    assert not any(job.shared for job in jobs)


@pytest.mark.parametrize("leave", ["paused", "stopped", "removed"])
def test_leaving_shared_work_does_not_touch_the_others(bench, leave):
    (first,) = bench.add("ann", counting("a", 4, shared=True))
    bench.add("bo", counting("a", 4, shared=True))
    bench.turn()
    if leave == "removed":
        bench.scheduler.remove("ann", first.id)
    else:
        bench.scheduler.hold("ann", first.id, leave)
    bench.turns(3)
    assert bench.job("bo").status == "finished"
    left = [(job.status, job.value.done) for job in bench.scheduler.jobs("ann")]
    assert left == ([] if leave == "removed" else [(leave, 1)])


def test_a_jobs_id_is_of_no_use_to_another_visitor(bench):
    (job,) = bench.add("ann", counting("a"))
    scheduler = bench.scheduler
    assert scheduler.jobs("bo") == []
    assert refusal(scheduler.hold, "bo", job.id, "stopped") == "unknown_job"
    assert refusal(scheduler.proceed, "bo", job.id, lambda work: work) == "unknown_job"
    scheduler.remove("bo", job.id)
    assert bench.job("ann").active


def test_a_failure_keeps_the_last_good_value_and_stops_nobody_else(bench):
    bench.add("ann", counting("refused"), counting("broken"), counting("a", 2))
    bench.turns(5)
    refused, broken, fine = bench.scheduler.jobs("ann")
    assert (refused.status, refused.value.done) == ("failed", 1)
    assert refused.error.key == "training.not_begun"
    assert broken.status == "failed" and "path" not in broken.error.text()
    assert fine.status == "finished"


def test_an_abandoned_run_pauses_and_later_goes(make):
    bench = make(idle_minutes=1, keep_minutes=10)
    bench.add("ann", counting("a"))
    bench.turns(2, 31)
    assert bench.idle()
    job = bench.job("ann")
    assert (job.status, job.value.done, job.error.key) == ("paused", 2, "scheduling.abandoned")
    bench.add("bo", counting("x", 1))
    bench.turn(601)
    assert bench.idle()
    assert bench.scheduler.jobs("ann") == []


def test_a_visitor_who_is_seen_keeps_running(make):
    bench = make(idle_minutes=1)
    bench.add("ann", counting("a"))
    for _ in range(5):
        bench.turn(31)
        bench.scheduler.touch("ann")
    assert bench.job("ann").active


@pytest.mark.parametrize("limit", ["runs", "active", "queue", "visitor_mb", "total_mb"])
def test_a_group_over_a_limit_is_refused_whole(make, limit):
    bench = make(**{limit: 3})
    bench.add("ann", counting("a", megabytes=1))
    more = [counting(name, megabytes=1) for name in "bcd"]
    assert refusal(bench.add, "ann", *more) == limit
    assert len(bench.scheduler.jobs("ann")) == 1
    assert bench.add("ann", more[0])


def test_a_full_queue_still_lets_people_join_what_is_in_it(make):
    bench = make(queue=1)
    bench.add("ann", counting("a", shared=True))
    assert refusal(bench.add, "bo", counting("x")) == "queue"
    assert bench.add("bo", counting("a", shared=True))[0].shared


def test_resuming_needs_a_place_too(make):
    bench = make(queue=1)
    (job,) = bench.add("ann", counting("a"))
    bench.scheduler.hold("ann", job.id, "paused")
    bench.add("bo", counting("x"))
    assert refusal(bench.scheduler.proceed, "ann", job.id, lambda work: work) == "queue"


def test_old_results_make_way_but_runs_do_not(make):
    bench = make(jobs=2)
    for name, kind in zip("rabc", ["run", "other", "other", "other"], strict=True):
        bench.add("ann", counting(name, 1), kind=kind)
        bench.turn()
    assert [job.value.name for job in bench.scheduler.jobs("ann")] == ["r", "b", "c"]


def test_a_full_store_drops_only_the_runs_of_those_who_have_left(make):
    bench = make(total_mb=3, idle_minutes=1)
    for owner, seconds in (("gone", 100), ("here", 1)):
        bench.add(owner, counting(owner, 1, megabytes=1))
        bench.turn(seconds)
    bench.add("new", counting("n", megabytes=1))
    assert refusal(bench.add, "newer", counting("m", megabytes=1)) == "total_mb"
    assert [len(bench.scheduler.jobs(owner)) for owner in ("gone", "here")] == [0, 1]


def test_glimpses_make_way_first_and_a_race_goes_whole(make):
    bench = make(jobs=4)

    def kinds_after(kind, count=1, group=""):
        bench.add("ann", *(counting("a", 1) for _ in range(count)), kind=kind, group=group)
        bench.turns(count)
        return "".join(job.kind[0] for job in bench.scheduler.jobs("ann"))

    assert kinds_after("race", 3, "preset") == "rrr"
    assert kinds_after("glimpse") == kinds_after("glimpse") == "rrrg"
    assert kinds_after("finetuning") == "rrrf"
    assert kinds_after("glimpse") == "rrrfg"
    assert kinds_after("finetuning") == "ff"


def test_visitors_are_not_told_the_clusters_address(bench, caplog):
    bench.add("ann", counting("cut-off"))
    bench.turn()
    assert "10.0.0.5" not in bench.job("ann").error.text() and "10.0.0.5" in caplog.text


def test_a_slice_that_cannot_stop_leaves_a_spare_worker_to_the_others():
    bench = Bench(spare=1)
    bench.add("ann", counting("a"), counting("A"))
    bench.begun()
    bench._sent.get()  # her first slice never comes back
    bench.add("bo", counting("b", 3))
    assert bench.idle()
    bench.now += 2.5
    assert bench.turns(3) == "bbb"
    assert bench.idle()  # the spare is not for her second job
