pytest_plugins = ["seeding"]
