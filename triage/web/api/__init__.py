"""The JSON API. `triage.web.api.root` puts it together."""
