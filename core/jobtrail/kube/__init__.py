"""All talk with the cluster: credentials, requests, list-and-watch and retries."""
