"""What a historian does, in headless Chromium."""

import re
from itertools import combinations

import cv2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from artpose import gallery


def centre_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def wait_until_idle(page):
    expect(page.locator("body")).not_to_have_class("busy")


def listed_ids(page):
    wait_until_idle(page)
    return page.locator("#results a.tile").evaluate_all("tiles => tiles.map(tile => +tile.pathname.split('/').pop())")


def test_browsing_leads_from_a_filter_to_a_figure_and_every_view_has_its_address(page, corpus):
    artist, count = corpus.sql("SELECT artist, count(*) FROM artworks WHERE artist > '' GROUP BY 1 ORDER BY 1")[0]
    page.goto("/")
    page.get_by_label("Artist", exact=True).fill(artist)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text(f"{count} artworks")
    page.get_by_label("Segments").check()
    expect(page.locator(".masks").first).to_be_visible()
    shown = listed_ids(page)
    page.goto(page.url)
    assert listed_ids(page) == shown
    expect(page.get_by_label("Segments")).to_be_checked()

    page.locator("a.tile:has(.skeleton)").first.click()
    page.get_by_label("Skeletons").uncheck()
    expect(page.locator("#stage .skeleton")).to_have_count(0)
    page.locator("#stage a").first.click()
    expect(page.locator(".timeline .tile").first).to_be_visible()
    expect(page.locator("#alert")).to_be_empty()


def test_a_figure_shows_its_angles_build_and_where_a_classifier_looks(page, corpus, marked_up):
    page.goto(f"/figures/{marked_up.figure_id}")
    for name, degrees in corpus.sql(f"SELECT angle, degrees FROM angles WHERE figure_id = {marked_up.figure_id}"):
        expect(page.locator(f"#angle-{name}")).to_have_text(f"{degrees:z.0f}°".replace("-", "−"))
    expect(page.locator("#build .segment")).to_have_count(10)
    with page.expect_response(re.compile("activation"), timeout=120_000) as asked:
        page.get_by_text("What speaks for").click()
    assert asked.value.headers["content-type"] == "image/jpeg"
    expect(page.locator(".activation")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#markup")).to_have_count(0)
    expect(page.locator("h1")).to_contain_text('<b id="markup">&')


def test_dragging_the_stick_figure_searches(page, corpus):
    page.goto("/search")
    before = listed_ids(page)
    for side in ("left", "right"):
        x, y = centre_of(page.locator(f"#joint-{side}_shoulder"))
        drag(page, centre_of(page.locator(f"#joint-{side}_elbow")), (x, y - 40))
        drag(page, centre_of(page.locator(f"#joint-{side}_wrist")), (x, y - 80))
    page.get_by_label("Upper body only").check()
    expect(page).to_have_url(re.compile("pose=.*upper=1"))
    found = listed_ids(page)
    assert found != before
    heights = dict(corpus.sql(f"SELECT joint, y FROM keypoints WHERE figure_id = {found[0]}"))
    assert min(heights["left_wrist"], heights["right_wrist"]) < heights["neck"]
    page.goto(page.url)
    assert listed_ids(page) == found


def test_the_stick_figure_obeys_the_keyboard(page):
    page.goto("/search")
    page.locator("#joint-nose").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+ArrowUp")
    expect(page).to_have_url(re.compile("166%2C84"))
    page.keyboard.press("Delete")
    expect(page).not_to_have_url(re.compile("166%2C84"))
    expect(page.locator("#joint-right_shoulder")).to_be_focused()


def test_the_page_finds_what_the_command_finds(page, corpus, marked_up):
    page.goto(f"/figures/{marked_up.figure_id}")
    page.get_by_role("link", name="Search by this pose").click()
    page.get_by_label("Mirror images").check()
    page.get_by_label("From", exact=True).fill("1550")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("from=1550"))
    options = ["--mirror", "--other-works", "--where", "year>=1550", "--limit", 24, "--csv"]
    printed = corpus("similar", marked_up.figure_id, *options)
    assert listed_ids(page) == [int(line.partition(",")[0]) for line in printed.stdout.splitlines()[1:]] != []


def test_an_uploaded_picture_finds_its_original(page, marked_up, tmp_path):
    cv2.imwrite(str(tmp_path / "print.png"), gallery.work(0).rgb[:, ::-1, ::-1])
    page.goto("/search?to=2100")
    page.get_by_label("Or a picture of your own").set_input_files(tmp_path / "print.png")
    page.get_by_role("button", name="Find its figures").click()
    expect(page).to_have_url(re.compile("pose=.*to=2100"), timeout=120_000)
    assert listed_ids(page)[0] == marked_up.figure_id
    page.reload()
    expect(page.locator("#upload [aria-current=true]")).to_be_visible()


def test_joints_are_corrected_and_the_corrections_undone(page, corpus, marked_up):
    def ask(view, *names):
        rows = corpus.sql(f"SELECT * FROM {view} WHERE figure_id = {marked_up.figure_id}")
        return {row[1]: row[2:4] for row in rows if row[1] in names}

    def left_arm():
        return ask("keypoints", "left_wrist") | ask("angles", "left_elbow") | ask("segments", "left_lower_arm")

    before = left_arm()
    history = page.locator(".history li:not(.undone)")
    page.goto(f"/figures/{marked_up.figure_id}")
    page.get_by_role("link", name="Correct", exact=True).click()
    x, y = centre_of(page.locator("#joint-left_wrist"))
    drag(page, (x, y), (x + 25, y + 20))
    expect(history).to_have_count(1)
    moved = left_arm()
    assert all(moved[name] != before[name] for name in before)
    assert centre_of(page.locator("#joint-left_wrist")) == pytest.approx((x + 25, y + 20), abs=8)

    page.keyboard.press("ArrowLeft")
    expect(history).to_have_count(2)
    assert left_arm()["left_wrist"][0] < moved["left_wrist"][0]
    page.keyboard.press("Delete")
    expect(history).to_have_count(3)
    assert left_arm() == {}
    page.get_by_role("button", name="Add the left wrist").click()
    expect(history).to_have_count(4)
    assert "left_elbow" in left_arm()

    for left in (3, 2, 1, 0):
        page.keyboard.press("Control+z")
        expect(history).to_have_count(left)
    assert left_arm() == before


def test_a_figure_is_deleted_added_and_named(page, corpus):
    artwork, figure, *box = corpus.sql("""
        SELECT artwork_id, figure_id, x1, y1, x2, y2 FROM figures NATURAL JOIN angles
        WHERE angle = 'left_knee' AND artwork_id IN (SELECT artwork_id FROM figures GROUP BY 1 HAVING count(*) = 1)
        ORDER BY figure_id DESC
    """)[0]
    own = f"SELECT figure_id, model, gender FROM figures WHERE artwork_id = {artwork}"
    page.goto(f"/artworks/{artwork}/correct?figure={figure}")
    page.get_by_role("button", name="Delete the figure").click()
    expect(page.locator(".history")).to_contain_text("deleted")
    assert corpus.sql(own) == []

    on_screen = "(svg, [x, y]) => (({x, y}) => [x, y])(new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()))"
    drag(page, *(page.locator(".drawing").evaluate(on_screen, corner) for corner in (box[:2], box[2:])))
    page.keyboard.press("Enter")
    for kind, label in (("Gender", "female"), ("Character", "<i>Mary</i>")):
        page.get_by_label(kind, exact=True).fill(label, timeout=120_000)
        page.keyboard.press("Enter")
        expect(page.locator(".history")).to_contain_text(label)
    ((added, *said),) = corpus.sql(own)
    assert said == ["person", "female"]
    sources = dict(corpus.sql(f"SELECT kind, source FROM labels WHERE figure_id = {added}"))
    assert sources == {"character": "person", "gender": "person", "drapery": "drapery"}
    assert corpus.sql(f"SELECT count(*) FROM segments WHERE figure_id = {added}")[0][0] >= 2

    page.goto("/search?where=character=<i>Mary</i>&upper=1&any_rotation=1")
    assert listed_ids(page) == [added]
    page.goto("/corrections")
    for left in (3, 2, 1, 0):
        page.get_by_role("button", name="Undo").first.click()
        expect(page.get_by_role("button", name="Undo")).to_have_count(left)
    assert corpus.sql(own) == [(figure, "default", None)]


def test_a_wrong_filter_is_explained_in_place(page):
    page.goto("/figures")
    page.get_by_label("Any column").fill("colour=red")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is no column named 'colour'")


def test_a_wrong_address_is_mended_in_a_form(page):
    page.goto("/figures?where=colour=red&order=height&from=1500")
    page.get_by_label("Any column").fill("")
    page.get_by_label("Order").fill("year")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"/figures\?order=year&from=1500$"))
    assert listed_ids(page)


def test_a_suggested_filter_and_the_layers_last_from_page_to_page(page, corpus):
    ((artist,),) = corpus.sql("SELECT min(artist) FROM artworks JOIN figures USING (artwork_id) WHERE artist > ''")
    field = page.get_by_label("Artist", exact=True)
    page.goto("/")
    field.fill(artist[1:].upper())
    expect(page.get_by_role("option", name=artist).first).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_label("Segments").check()
    wait_until_idle(page)
    page.locator("a.tile:has(.skeleton)").first.click()
    expect(page.locator("#layer-key")).to_contain_text("left upper arm")
    for name in ("Progress", "Figures"):
        page.get_by_role("link", name=name, exact=True).click()
    expect(field).to_have_value(artist)
    expect(page.get_by_label("Segments")).to_be_checked()
    page.get_by_role("link", name="Clear").click()
    page.get_by_role("link", name="Artworks", exact=True).click()
    expect(field).to_be_empty()


def test_a_layer_and_more_results_keep_the_readers_place(page):
    page.goto("/figures?page=2")
    page.get_by_label("Labels").check()
    expect(page).to_have_url(re.compile("layer=labels&page=2"))
    page.goto("/search?limit=12")
    page.get_by_role("link", name="Show more").focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("limit=24"))
    assert page.evaluate("scrollY") == scrolled > 0


def test_progress_leads_to_failures_and_to_flower(page):
    page.goto("/progress")
    expect(page.get_by_role("link", name="Open Flower")).to_have_attribute("href", "http://localhost:5555")
    page.get_by_role("row", name="torn.jpg").get_by_role("link").click()
    page.get_by_role("link", name="Could not be read").click()
    expect(page.locator("#stage")).to_contain_text("truncated")


def test_pages_fit_a_phone_screen_and_are_accessible_in_both_themes(page, marked_up):
    page.set_viewport_size({"width": 360, "height": 700})
    own = [
        f"/artworks/{marked_up.artwork_id}",
        f"/figures/{marked_up.figure_id}",
        f"/artworks/{marked_up.artwork_id}/correct?figure={marked_up.figure_id}",
    ]
    for path in ("/", "/search", "/clusters", "/compare", "/progress", *own):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        if path in ("/search", "/clusters", *own):
            page.get_by_role("button", name="Dark theme").click()
            assert Axe().run(page).response["violations"] == [], path
    # After five switches, the choice differs from the system's, and lasts.
    page.goto("/progress")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_tree_is_cut_and_navigated(page, corpus):
    page.goto("/clusters")
    page.get_by_label("Number of clusters").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator(".tree > ol > li")).to_have_count(3)
    clusters = corpus.sql("SELECT cluster, array_agg(figure_id) FROM cut(1, 3) GROUP BY 1 ORDER BY count(*) DESC")
    number, members = clusters[0]
    page.get_by_role("link", name=re.compile(f"Cluster {number} .+ {len(members)} figures")).click()
    heading = page.locator("h1").inner_text()
    typical = listed_ids(page)
    assert sorted(typical) == sorted(members)
    page.get_by_role("link", name="Rare first").click()
    assert listed_ids(page)[0] != typical[0]

    halves = []
    for name in ("Its first half", "Its second half"):
        page.get_by_role("link", name=name).click()
        halves += listed_ids(page)
        page.get_by_role("link", name="Up to its parent").click()
        assert listed_ids(page) == typical
        expect(page.locator("h1")).to_have_text(heading)
    assert sorted(halves) == sorted(members)

    page.goto("/clusters?k=17")
    page.locator("select[name=body]").select_option("upper")
    [(own_cut,), *_] = corpus.sql("SELECT count(*) FROM upper_clusters GROUP BY analysis_id ORDER BY analysis_id DESC")
    expect(page.get_by_label("Number of clusters")).to_have_value(str(own_cut))

    page.locator("#results a.tile").first.click()
    ((stored,),) = corpus.sql(f"SELECT cluster FROM cluster_members WHERE figure_id = {typical[0]}")
    page.get_by_role("link", name=f"Cluster {stored}, by the whole body").click()
    assert typical[0] in listed_ids(page)


def test_two_groups_are_compared_and_every_count_leads_to_its_figures(page, client, corpus):
    page.goto("/compare")
    page.get_by_label("Against", exact=True).fill("all fig")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Against", exact=True)).to_have_value("All figures")
    ((area,),) = corpus.sql("SELECT area FROM ellipses WHERE grouped_by = 'all' AND joint = 'left_wrist'")
    expect(page.get_by_role("row", name="Left wrist").get_by_role("cell").nth(2)).to_contain_text(f"{area:,.0f}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Save the ellipses as SVG").click()
    assert "against All figures" in download.value.path().read_text()
    # The gallery's schools have four undraped works or fewer here.
    expect(page.get_by_role("row", name="Torso width", exact=False).last).to_contain_text("too few works")
    counts = page.locator("#results a[href^='/compare/figures']").evaluate_all(
        "links => links.map(a => [a.href, +a.textContent])"
    )
    assert len(counts) > 30
    for link, count in dict(counts).items():
        assert client.get(link).text.count('<a class="tile"') == count > 0, link


def test_an_unavailable_source_is_named(page, corpus, pictures):
    ((artwork,),) = corpus.sql("SELECT max(artwork_id) FROM figures")
    away = pictures.rename(pictures.with_name("away"))
    try:
        page.route("**/picture?*", lambda route: route.continue_(url=route.request.url + "&size=77"))
        page.goto(f"/artworks/{artwork}")
        expect(page.get_by_role("alert")).to_contain_text(pictures.name)
        expect(page.locator("#stage .skeleton").first).to_be_visible()
    finally:
        away.rename(pictures)


def test_a_crowd_is_zoomed_sharply_and_its_labels_stay_apart(page, client, corpus):
    artwork, left, top = corpus.sql("""
        SELECT artwork_id, width / 2 - 54, height / 2 - 30 FROM artworks NATURAL LEFT JOIN figures
        WHERE status = 'done' AND figure_id IS NULL ORDER BY 1
    """)[0]
    for step in range(13):
        box = {"x1": left + 4 * step, "y1": top, "x2": left + 60 + 4 * step, "y2": top + 60 + step}
        assert client.post(f"/artworks/{artwork}/figures", data=box).status_code == 303
    # As if the picture were much larger than what the page first asks for.
    html = client.get(f"/artworks/{artwork}").text.replace("size=1600", "size=100")
    page.route(f"**/artworks/{artwork}", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.goto(f"/artworks/{artwork}")
    picture = page.locator("#stage > svg")

    def view():
        return [float(number) for number in picture.get_attribute("viewBox").split()]

    def count_labels():
        boxes = page.locator(".tag[transform]").evaluate_all("tags => tags.map(tag => tag.getBoundingClientRect())")
        for a, b in combinations(boxes, 2):
            assert (
                max(a["left"] - b["right"], b["left"] - a["right"], a["top"] - b["bottom"], b["top"] - a["bottom"]) > -1
            )
        assert all(12 < box["height"] < 24 for box in boxes)
        return len(boxes)

    whole = view()
    at_first = count_labels()
    middle = page.locator("#stage a").nth(6)
    x, y = centre_of(middle)
    page.mouse.move(round(x), round(y))  # A wheel reports whole pixels.
    for _ in range(2):
        page.mouse.wheel(0, -300)
    expect(picture).to_have_css("--zoom", "4")
    assert centre_of(middle) == pytest.approx((x, y), abs=2)
    drag(page, (x, y), (x + 60, y + 120))
    assert centre_of(middle) == pytest.approx((x + 60, y + 120), abs=2)
    assert 0 < at_first < count_labels()
    expect(page.locator(".detail").last).to_have_attribute("href", re.compile(f"region={int(view()[0])}%2C"))
    left = view()[0]
    picture.press("ArrowRight")
    assert view()[0] > left
    picture.press("0")
    assert view() == pytest.approx(whole, abs=0.1)

    # Six smaller boxes lie over its middle.
    link = middle.get_attribute("href")
    page.mouse.click(*centre_of(middle))
    expect(page).to_have_url(link)
