import pytest

from splitter.pipeline import PipelineError, parse, spelt
from triage.running import pipelines


@pytest.mark.parametrize(
    ("pipeline", "only_coroutines", "splits", "optimises_first"),
    [
        (pipelines.STANDARD_PIPELINE, True, True, False),
        ("module(coro-early),cgscc(coro-split<reuse-storage>),verify", True, True, False),
        ("coro-early", True, False, False),
        ("cgscc(coro-split),simplifycfg<switch-range-to-icmp;no-keep-loops>", False, True, False),
        ("cgscc(function<eager-inv>(sroa),coro-split)", False, True, True),
        ("default<O0>", False, True, True),
        ("gvn", False, False, False),
    ],
)
def test_what_runs_around_splitting(pipeline, only_coroutines, splits, optimises_first):
    assert pipelines.only_coroutine_passes(pipeline) == only_coroutines
    assert pipelines.splits(pipeline) == splits
    assert pipelines.optimises_first(pipeline) == optimises_first


@pytest.mark.parametrize(
    ("pipeline", "head"),
    [
        ("a,cgscc(devirt<4>(b,function(c),coro-split,d)),e", "a,cgscc(devirt<4>(b,function(c)))"),
        ("a,cgscc(devirt<4>(coro-split<reuse-storage>)),e", "a"),
        ("a,coro-cond(coro-early,cgscc(coro-split),coro-cleanup)", "a,coro-cond(coro-early)"),
        ("cgscc(coro-split)", ""),
        ("gvn", ""),
    ],
)
def test_a_pipeline_is_cut_before_splitting(pipeline, head):
    assert pipelines.before_splitting(pipeline) == head


@pytest.mark.parametrize("pipeline", ["a,b<c;d=1>(e(f),g<h<i>>),j", "function()", ""])
def test_a_pipeline_is_printed_as_it_was_read(pipeline):
    assert spelt(parse(pipeline)) == pipeline


@pytest.mark.parametrize("pipeline", ["a(b", "a)(b", "a<b", "a(" * 5000 + ")" * 5000], ids=range(4))
def test_a_malformed_pipeline_is_refused(pipeline):
    with pytest.raises(PipelineError):
        parse(pipeline)
