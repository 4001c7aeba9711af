from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import text

from harness.server import wait_until
from harness.tiles import get_tile_path
from tests.support.projects import execute_sql, get_study_center


def test_requests_waiting_for_one_cache_entry_do_not_block_other_requests(client, resources, area):
    project = client.create_project()
    (layer,) = client.upload_layers(project, "dem", area.dem)
    tile_path = f"/layers/{layer['id']}/{get_tile_path(**get_study_center(layer))}"
    with ThreadPoolExecutor(70) as pool:
        with resources.begin_transaction() as session:
            # The preview cannot be built until this transaction ends.
            session.execute(text("LOCK raster_tiles"))
            tile_requests = [pool.submit(client.get, tile_path) for _ in range(70)]
            wait_until(lambda: execute_sql(resources, "SELECT 1 FROM pg_locks WHERE NOT granted"), "the build")
            for _ in range(5):
                assert client.get(f"/projects/{project}").status_code == 200
            assert not any(tile_request.done() for tile_request in tile_requests)
        assert {tile_request.result().status_code for tile_request in tile_requests} == {200}
