"""The browser app. `state` holds its rules in plain Python, and `steps` its Shiny pages."""
