"""Steps that tests of publications share."""

import io

from pypdf import PdfReader


def publish_run(client, run, **terms):
    accepted = client.request_json("POST", f"/runs/{run['id']}/publications", terms)
    return client.get_json(f"/publications/{client.get_job_result(accepted['job_id'])['publication_id']}")


def run_site_check(client, publication, *paths, **fields):
    """Check the sites in `paths` against `publication`, and return the ended job."""
    files = [("files", (path.name, path.read_bytes())) for path in paths]
    response = client.post(f"/publications/{publication['id']}/checks", files=files, data=fields)
    return client.wait_for_job(response.raise_for_status().json()["job_id"])


def extract_pdf_pages(pdf):
    """Return the text of each page of `pdf`, with its white space collapsed."""
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]
