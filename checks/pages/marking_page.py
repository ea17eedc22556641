"""What a TA does on the marking page."""


def press(tab, *keys):
    for key in keys:
        tab.wait_for_selector("#paper[aria-busy=false]")
        tab.keyboard.press(key)
    tab.wait_for_selector("#paper[aria-busy=false]")


def enter(tab, text=""):
    """Type a mark, a comment or both, and save."""
    press(tab)
    tab.keyboard.type(f"{text}\n")
    press(tab)


def click(tab, selector):
    tab.click(selector)
    press(tab)


def sit_down(tab, url):
    tab.goto(url)
    press(tab)
    click(tab, "#names")
    return tab


def go_to(tab, student):
    press(tab, "Control+/")
    tab.fill("#student", student)
    press(tab, "Enter", "Escape")
    assert shown(tab) == student


def shown(tab):
    return tab.inner_text("#who").split(" · ")[0]


def slow_down(tab, latency=300):
    link = {"offline": False, "latency": latency, "downloadThroughput": -1, "uploadThroughput": -1}
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", link)
