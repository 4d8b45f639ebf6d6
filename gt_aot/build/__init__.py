"""The build engine. `engine.build` runs the five stages; start reading there."""
