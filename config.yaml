# Your settings. Whatever is left out has its default, which is the papers' protocol:
# workflow/config.yaml spells that out, and docs/configuration.md describes each setting.

studies: [auxiliary, predecessor]
