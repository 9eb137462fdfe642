import gc

from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None
)
settings.load_profile("seeded")

# Or each collection of garbage would walk all the imported libraries.
gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()
