"""The cluster tree at any cut, and one cluster."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Row

from artpose.analysis.features import Body
from db import browse
from db.analyses import drilldown
from db.analyses.results import Results
from orchestrator.explorer import charts
from orchestrator.explorer.cluster_tree import ClusterTree, Node
from orchestrator.explorer.dependencies import (
    Db,
    Id,
    Layers,
    NotFoundError,
    OptionalId,
    PageNumber,
    State,
    get_analysis_group,
)
from orchestrator.explorer.downloads import Save, download
from orchestrator.explorer.render import render

router = APIRouter()

ClusterCount = Annotated[int | None, Query(ge=1)]

_CLUSTERS_PER_PAGE = 24
_TYPICAL_EXAMPLES = 5
_RARE_EXAMPLES = 2


class Examples(NamedTuple):
    """The ids of some members of a cluster."""

    typical: list[int]
    rare: list[int]


@router.get("/clusters")
def show_tree(
    request: Request,
    state: State,
    connection: Db,
    analysis: OptionalId = None,
    body: Body = "whole",
    k: ClusterCount = None,
    shown: str = "",
    page: PageNumber = 1,
    save: Save = "",
) -> Response:
    """Show an analysis's tree cut into k clusters; by default the latest analysis, at its own cut.

    The page's form says which tree was `shown`, so that choosing another starts from that one's own cut.
    """
    analyses = drilldown.recent(connection, analysis)
    if not analyses:
        return render(request, "no_analysis", section="Clusters")
    results = Results(connection, analysis)
    tree = state.trees.get(results.analysis.basis_id, body)
    this_tree = f"{results.analysis.analysis_id}-{body}"
    if shown not in ("", this_tree):
        k = None
    stored = {row.cluster: row for row in results.rows("store.clusters_of_both", body=body)}
    k = min(k or len(stored), tree.max_clusters) if tree else 1

    listing = browse.Page.within(k, page, _CLUSTERS_PER_PAGE)
    nodes = tree.cut(k, listing.rows) if tree else []
    if save:
        return download(save, tree=lambda: charts.tree_chart(results.analysis, body, tree, nodes))
    examples = {node.number: _examples(tree, node) for node in nodes} if tree else {}
    example_ids = []
    for typical, rare in examples.values():
        example_ids += typical + rare
    return render(
        request,
        "clusters",
        analyses=analyses,
        analysis=results.analysis,
        body=body,
        k=k,
        tree=tree,
        nodes=nodes,
        examples=examples,
        figures=browse.figures_by_id(connection, example_ids),
        this_tree=this_tree,
        stored=stored if len(stored) == k else {},
        page=listing,
    )


@router.get("/clusters/{number}")
def show_cluster(
    request: Request,
    state: State,
    connection: Db,
    number: Id,
    analysis: OptionalId = None,
    body: Body = "whole",
    k: ClusterCount = None,
    cut: ClusterCount = None,
    rare: bool = False,
    group: str = "",
    layers: Layers = None,
    page: PageNumber = 1,
    save: Save = "",
) -> Response:
    """Show one of k clusters. `rare` lists its rarest members first, and `group` only those of that group.

    `cut` is the one from which the walk through the tree set out. Its clusters keep their numbers on the way back.
    """
    results = Results(connection, analysis)
    tree = state.trees.get(results.analysis.basis_id, body)
    own_cut = results.rows("store.clusters_of_both", "cluster", body=body)
    k = min(k or len(own_cut), tree.max_clusters if tree else 0)
    if not tree or not 1 <= number <= k:
        raise NotFoundError(f"This cut has {k:,} clusters, and so no cluster {number}.")
    node = tree.node(k, number)
    if save:
        return download(save, pose=lambda: charts.mean_pose_chart(results.analysis, body, tree, node))

    member_ids = tree.members(node, rare_first=rare)
    chosen_group = None
    if group:
        chosen_group = get_analysis_group(state, results.analysis.analysis_id, group)
        group_ids = drilldown.members(connection, results.analysis, chosen_group)
        member_ids = member_ids[np.isin(member_ids, group_ids)]
    listing = browse.Page.of(member_ids, page)

    stored: Row[Any] | None = None
    over_represented: drilldown.Rows = []
    if k == len(own_cut):
        stored = own_cut[number - 1]
        over_represented = results.rows("cluster_groups", "p", body=body, cluster=number, over_represented=True)
    return render(
        request,
        "cluster",
        analysis=results.analysis,
        body=body,
        tree=tree,
        node=node,
        rare=rare,
        layers=layers or ["skeletons"],
        chosen_group=chosen_group,
        cut=min(cut or k, tree.max_clusters),
        stored=stored,
        over_represented=over_represented,
        page=listing,
        figures=browse.figures_by_id(connection, listing.ids),
    )


def _examples(tree: ClusterTree, node: Node) -> Examples:
    typical = tree.members(node, _TYPICAL_EXAMPLES).tolist()
    rare = tree.members(node, _RARE_EXAMPLES, rare_first=True).tolist()
    return Examples(typical, [figure_id for figure_id in rare if figure_id not in typical])
