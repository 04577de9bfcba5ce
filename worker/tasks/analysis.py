"""The corpus jobs that make an analysis, or cut an earlier one's trees again."""

from dataclasses import fields, replace
from typing import Any

from sqlalchemy import Connection

from artpose.analysis.parameters import Parameters
from artpose.analysis.pipeline import analysing, growing_trees
from artpose.errors import ArtposeError
from db.analyses.corpus import load_corpus
from db.analyses.currency import current_analysis
from db.analyses.snapshots import find_analysis, load_snapshot, load_tree
from db.analyses.store import store_analysis, store_recut
from worker.corpus_job import corpus_job


@corpus_job("artpose.analyse")
def analyse(connection: Connection, arguments: dict[str, Any]) -> dict[str, Any]:
    """Analyse the corpus that the fields of `Parameters` among `arguments` choose.

    At the end of a run there are none, and the whole archive is analysed, unless an analysis is current.
    """
    current_id = current_analysis(connection) if "run_id" in arguments else None
    if current_id:
        return {"analysis_id": current_id}
    options = {field.name: arguments[field.name] for field in fields(Parameters) if field.name in arguments}
    parameters = Parameters(**options)
    corpus = load_corpus(connection, parameters)
    if parameters.where and corpus.natural.all():
        raise ArtposeError(f"No figure has {' and '.join(parameters.where)}. Check the values with `artpose sql`.")
    with analysing(corpus, parameters) as analysis:
        return {"analysis_id": store_analysis(connection, analysis)}


@corpus_job("artpose.cut_analysis")
def cut_analysis(connection: Connection, arguments: dict[str, Any]) -> dict[str, Any]:
    """Cut the stored trees of `analysis_id` into `clusters`, as a new analysis."""
    earlier = find_analysis(connection, arguments["analysis_id"])
    parameters = replace(earlier.parameters, clusters=arguments["clusters"])
    inputs = load_snapshot(connection, earlier)
    trees = {}
    for body in inputs.used:
        _, trees[body] = load_tree(connection, earlier, body)
    with growing_trees(inputs, parameters, trees) as clusterings:
        return {"analysis_id": store_recut(connection, earlier.basis_id, parameters, inputs, clusterings)}
