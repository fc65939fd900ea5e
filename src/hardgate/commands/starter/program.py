"""A stand-in for your program: prints the team that should answer a support request."""

import json
import sys

KEYWORDS = {
    "fraud": ("stolen", "被盗"),
    "billing": ("charge", "refund", "invoice", "发票"),
}


def route(request: str) -> str:
    for team, keywords in KEYWORDS.items():
        if any(keyword in request.lower() for keyword in keywords):
            return team
    return "general"


if __name__ == "__main__":
    print(json.dumps({"team": route(sys.argv[1])}))
