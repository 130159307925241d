"""`corotriage hunt`."""

import json
import re
from typing import TYPE_CHECKING, Any

import click

from triage.report.printable import printable
from triage.sentences import counted

from ._exits import INTERRUPTED, UNFINISHED, Refused
from ._store import say_what_is_missing, working
from ._terminal import print_table, progress_bar

if TYPE_CHECKING:
    from triage.cases.models import Campaign
    from triage.cases.work.worker import LocalWorker

CAMPAIGN_ID = click.IntRange(1, 10**15)


def _seed_range(context: click.Context, option: click.Parameter, text: str | None) -> dict[str, int]:
    if text is None:
        return {}
    bounds = re.fullmatch(r"(?P<first_seed>\d{1,30})-(?P<last_seed>\d{1,30})?", text.strip())
    if not bounds:
        raise click.BadParameter("write FIRST-LAST, such as 0-999, or FIRST- for no last seed")
    return {name: int(seed) for name, seed in bounds.groupdict().items() if seed}


@click.command()
@click.option("--minutes", type=float, help="How long to run.  [default: 10, unless there is a last seed]")
@click.option("--until-stopped", is_flag=True, help="Run with no time limit.")
@click.option("--seeds", metavar="FIRST-[LAST]", callback=_seed_range, help="[default: some not tried before]")
@click.option("--impl", "names", multiple=True, metavar="NAME", help="[default: the newest opt and the splitter]")
@click.option("--cpp", "is_cpp", is_flag=True, help="Try C++, not IR; by default on the newest clang.")
@click.option("--retcon", is_flag=True, help="Also try retcon and retcon.once programs.")
@click.option("--async", "async_", is_flag=True, help="Also try async programs.")
@click.option("--funclets", is_flag=True, help="Also try programs for Windows, with exception funclets.")
@click.option("--resume", type=CAMPAIGN_ID, metavar="ID", help="Go on with this campaign, or show how it ended.")
@click.option("--stop", type=CAMPAIGN_ID, metavar="ID", help="Stop this campaign, wherever it runs.")
@click.option("--no-wait", is_flag=True, help="Leave the work to the server's workers.")
@click.option("--json", "as_json", is_flag=True, help="Print the campaign as JSON.")
def command(
    minutes: float | None,
    until_stopped: bool,
    seeds: dict[str, int],
    names: tuple[str, ...],
    is_cpp: bool,
    retcon: bool,
    async_: bool,
    funclets: bool,
    resume: int | None,
    stop: int | None,
    no_wait: bool,
    as_json: bool,
) -> None:
    """Try random coroutine programs, and keep, reduce and date one for each fault. Needs no server.

    Ctrl-C stops the campaign, and --resume goes on with it. Exits with 0 whatever it finds.
    """
    asked = {"switch": not is_cpp, "cpp": is_cpp, "retcon": retcon, "async": async_, "funclets": funclets}
    describes_one = minutes is not None or until_stopped or seeds or names or is_cpp or retcon or async_ or funclets
    if sum(map(bool, (describes_one, resume, stop))) > 1:
        raise click.UsageError("--resume and --stop go alone: a campaign keeps the settings that it was started with")

    with working() as worker:
        from triage.cases.campaigns import lifecycle, summary
        from triage.cases.history import toolchains
        from triage.cases.models import Campaign

        if campaign_id := resume or stop:
            campaign = Campaign.objects.filter(pk=campaign_id).first()
            if campaign is None:
                raise Refused(f"There is no campaign {campaign_id}.")
            (lifecycle.resume if resume else lifecycle.stop)(campaign)
        else:
            variants = [name for name, is_asked in asked.items() if is_asked]
            chosen = list(map(toolchains.runnable, names)) or lifecycle.default_implementations(for_cpp=is_cpp)
            campaign = lifecycle.start(chosen, variants, minutes=minutes, until_stopped=until_stopped, **seeds)
        status = 0 if stop or no_wait else _follow(worker, campaign)
        described = summary.describe(campaign)

    if as_json:
        click.echo(json.dumps(described))
    else:
        _print(described, campaign.pace)
    raise SystemExit(status)


def _follow(worker: "LocalWorker", campaign: "Campaign") -> int:
    """Works until the campaign is done, and gives the exit status."""
    from triage.cases.campaigns import hunting, lifecycle

    say_what_is_missing()
    announced = set()
    try:
        click.echo(f"Campaign {campaign.pk}, on {', '.join(map(str, campaign.columns))}: {campaign.extent}.", err=True)
        with progress_bar() as progress:
            for found in hunting.follow(worker, campaign):
                for each in found:
                    if each.discovery.signature not in announced:
                        announced.add(each.discovery.signature)
                        click.echo(printable(f"{each.discovery.clock}  {each.discovery.in_words}"), err=True)
                if campaign.status == campaign.Status.RUNNING:
                    progress(f"{campaign.tried:,} tried, {campaign.pace}", int(100 * campaign.progress), 100)
                else:
                    progress("Reducing the finds", sum(each.done for each in found), len(found))
    except KeyboardInterrupt:
        lifecycle.stop(campaign)
        click.echo(f"\nStopped. To go on: corotriage hunt --resume {campaign.pk}", err=True)
        return INTERRUPTED
    if campaign.status != campaign.Status.RUNNING and all(each.done for each in found):
        return 0
    why = lifecycle.obstacle(campaign) or "Some work could not be finished. It is stored, and will be tried again."
    click.echo(printable(why), err=True)
    return UNFINISHED


def _print(campaign: dict[str, Any], pace: str) -> None:
    covered = sum(bool(counts["tried"]) for counts in campaign["features"].values())
    click.secho(
        f"Campaign {campaign['id']}, {campaign['status']}: {counted(campaign['tried'], 'program')} at {pace}, "
        f"{campaign['failed']:,} failed, {campaign['undecided']:,} undecided, "
        f"{covered} of {len(campaign['features'])} features covered",
        bold=True,
    )
    rows = [
        [
            str(find["reduced_case"] or find["case"] or "deleted"),
            find["implementation"],
            find["timeline"] if find["done"] else "pending",
            f"{find['programs']:,}",
            find["signature"],
        ]
        for find in campaign["finds"]
    ]
    if rows:
        print_table(["case", "found on", "versions", "programs", "fault"], rows)
