"""The interactive documentation of the REST API."""

from playwright.sync_api import expect


def scroll_to_operation(page, operation_id):
    """Scroll down from the top until the operation is found. The page renders only those near its viewport."""
    operation = page.locator(f"#operations-{operation_id}")
    for offset in range(0, 30_000, 600):
        page.evaluate("(offset) => scrollTo(0, offset)", offset)
        page.evaluate("() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
        if operation.count():
            break
    return operation


def test_docs_page_sends_authenticated_request_without_external_hosts(anonymous_page, server, client):
    """The fixture fails on any request to another host, and on any violation of the content security policy."""
    page = anonymous_page
    page.goto(f"{server.address}/api/v1/docs")
    auth_panel = page.locator(".auth-wrapper")
    auth_panel.get_by_role("button", name="Authorize", exact=True).click()
    auth_panel.get_by_label("auth-bearer-value").fill(client.key)
    auth_panel.get_by_label("Apply credentials").first.click()
    auth_panel.get_by_role("button", name="Close", exact=True).first.click()
    operation = scroll_to_operation(page, "projects-create_project")
    operation.get_by_text("Create a project").click()
    operation.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/api/v1/projects") as response_info:
        operation.get_by_role("button", name="Execute").click()
    project = response_info.value.json()["id"]
    expect(operation.locator(".live-responses-table")).to_contain_text(project)
    assert client.get_json(f"/projects/{project}")["name"] == "My valley"
    operation = scroll_to_operation(page, "studies-start_study")
    operation.locator(".opblock-summary-control").click()
    expect(operation).to_contain_text('"trees": 800')
