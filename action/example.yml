# A workflow that uses the action. Elsewhere, `uses` is OWNER/REPOSITORY/action@REF of where you keep tracedock.
name: Profile
on: [push, pull_request]
jobs:
  profile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: python train.py --profile traces/
      - uses: ./action
        with:
          files: traces/*.json
          server: https://tracedock.example.com
          token: ${{ secrets.TRACEDOCK_TOKEN }}
          labels: device=A100
          compare-with: branch=main
