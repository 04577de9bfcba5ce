"""The state that all of the explorer's requests share."""

import asyncio
import threading
from contextlib import suppress
from functools import lru_cache

from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError

from db import change_markers
from db.analyses import drilldown
from db.analyses.snapshots import find_analysis
from db.explorer import tune_for_pages
from db.vocabulary import Vocabulary
from orchestrator.explorer.cache import CachedQuery
from orchestrator.explorer.cluster_tree import ClusterTreeCache
from orchestrator.explorer.pose_search import PoseSearch
from orchestrator.explorer.render import compile_templates
from orchestrator.explorer.word_search import WordSearch

COLUMNS_OF_WORKS = ("artist", "style", "genre", "collection")
FILTER_COLUMNS = (*COLUMNS_OF_WORKS, "character", "gender", "posture", "view", "age", "gesture", "drapery")
"""Those that have a field of their own in the filter."""

# Each may take two of the engine's 15 connections.
_MAX_CONCURRENT_PAGES = 7


class ExplorerState:
    def __init__(self, engine: Engine, author: str) -> None:
        tune_for_pages(engine)
        self.engine = engine
        self.author = author
        """The name that corrections are signed with."""
        self.pose_search = PoseSearch(engine)
        self.word_search = WordSearch(engine)
        self.vocabulary = CachedQuery(
            engine, change_markers.catalogue, lambda connection: Vocabulary(connection, *FILTER_COLUMNS)
        )
        self.trees = ClusterTreeCache(engine)
        self.analysis_groups = lru_cache(maxsize=8)(self._load_analysis_groups)
        self.page_slots = asyncio.Semaphore(_MAX_CONCURRENT_PAGES)
        """Requests wait here, and not in the threads that those with a connection need in order to finish."""
        self.model_lock = threading.Lock()
        """Held while a model is loaded or run."""

    def warm_up(self) -> None:
        """Fill the caches that the first pages will need."""
        compile_templates()
        with suppress(OperationalError), self.engine.connect() as connection:
            self.vocabulary.get(connection)
            self.pose_search.index(connection)
            analyses = drilldown.recent(connection)
            if analyses:
                latest = analyses[0]
                self.analysis_groups(latest.analysis_id)
                self.trees.get(latest.cut_from or latest.analysis_id, "whole")
            self.word_search.index(connection)

    def _load_analysis_groups(self, analysis_id: int) -> drilldown.Rows:
        with self.engine.connect() as connection:
            return drilldown.groups(connection, find_analysis(connection, analysis_id))
