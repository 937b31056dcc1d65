"""The files that editors read: compile_commands.json, VS Code settings and schemas."""
