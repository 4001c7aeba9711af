"""Routes that need the model of a map, whether a run or a scenario computed it."""

from fastapi import APIRouter

from headscarp_backend.features.accounts.dependencies import AuthorizedMap, ReadableMap
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.maps.schemas import Place
from headscarp_backend.features.studies.explanations import start_explanation
from headscarp_backend.features.studies.scenarios import start_scenario
from headscarp_backend.features.studies.schemas import Changes, RunView, StudyAccepted
from headscarp_backend.features.studies.views import load_run_view
from headscarp_backend.http.dependencies import AppResources, DatabaseSession

router = APIRouter(tags=["runs"])


@router.get("/runs/{run_id}")
def get_run(map: AuthorizedMap, session: DatabaseSession) -> RunView:
    """Return the run's scores, classes and curves. `metrics` is null until it has finished."""
    return load_run_view(session, map)


@router.post("/runs/{run_id}/explanations", status_code=202, name="explain_place")
def explain_point(map: ReadableMap, body: Place, resources: AppResources, session: DatabaseSession) -> JobAccepted:
    """Compute each factor's contribution to the index at one point. The contributions are the job's result."""
    return JobAccepted(job_id=start_explanation(session, resources.cache, map, body).id)


@router.post("/runs/{run_id}/applications", status_code=202)
def apply_run(map: AuthorizedMap, body: Changes, session: DatabaseSession) -> StudyAccepted:
    """Apply the run's model to changed layers without training. The new map is served as a study with one run."""
    scenario = start_scenario(session, map, body)
    return StudyAccepted(id=scenario.id, job_id=scenario.job.id)
