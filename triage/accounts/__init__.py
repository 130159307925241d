"""Who may use a shared instance: accounts, and their API tokens. `triage.web.access` holds requests to them."""
