"""The terminal UI. Users' text reaches the screen only as `Text`, through `model.display`."""
