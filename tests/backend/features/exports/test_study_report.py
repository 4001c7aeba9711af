"""The content of the PDF report."""

import hashlib

from tests.backend.features.publications.helpers import download_file, export_file
from tests.support.publications import extract_pdf_pages


def test_report_contains_status_checksums_audit_score_and_limits(client, published_run, publication, area):
    reports_by_status = {
        "Version 1": download_file(client, publication, "report.pdf"),
        "Not published": export_file(client, published_run, "report.pdf"),
    }
    auc_text = f"{published_run['metrics']['auc']:.3f}"
    for status, report in reports_by_status.items():
        text = " ".join(extract_pdf_pages(report))
        assert hashlib.sha256(area.dem.read_bytes()).hexdigest() in text.replace(" ", "")
        for expected in (status, "The CRS is WGS 84 / UTM zone 50N", auc_text, "relative to this area"):
            assert expected in text
