"""PowerShell is read as PowerShell, and its own parser agrees."""

import json
import random
import shutil
import subprocess

import pytest

from cairn.base.shell import powershell
from tests.conftest import shared
from tests.support.transcripts import Transcript

PUSHES = [
    "try { git push } catch { Write-Host 'no' }",
    "cmd /c git push",
    'cmd.exe /c "cd web & git push"',
    "if ($LASTEXITCODE -eq 0) { git push origin main } else { exit 1 }",
    "$out = git push 2>&1",
    "& 'C:\\Program Files\\Git\\cmd\\git.exe' push",
    "GIT push",
    "git add .; git `\n  push",
    'Write-Host "Result: $(git push)"',
    "1..3 | ForEach-Object { git push }",
    "foreach ($r in git remote) { git push $r }",
    "Invoke-Expression 'git push'",
    "Start-Process git -ArgumentList 'push','--force' -Wait",
    "pwsh -NoProfile -Command 'git push'",
    "bash -c 'git push'",
    "@{ Result = git push }",
    "function Ship { return git push }",
    "git commit -m @'\nIt's done\n'@\ngit push",
]
WRITES = [
    "Remove-Item migrations\\a.sql",
    "remove-item -Recurse -Force .\\migrations",
    "ri -LiteralPath 'src\\a.py', 'migrations\\a.sql' -ErrorAction SilentlyContinue",
    "Set-Content migrations\\a.sql 'x'",
    "Set-Content -Value 'x' -Path migrations/a.sql -Encoding utf8",
    "'x' | Out-File -Encoding utf8 migrations\\a.sql",
    "'x' >> migrations\\a.sql",
    "New-Item -ItemType File -Path migrations -Name b.sql",
    "Copy-Item a.sql -Destination migrations\\",
    "Move-Item migrations\\a.sql old.sql",
    "Rename-Item migrations\\a.sql b.sql",
    "Push-Location migrations; del a.sql; Pop-Location",
    "Get-ChildItem migrations | Remove-Item",
    "cmd /c del /q migrations\\a.sql",
    "$p = 'migrations\\a.sql'; Clear-Content $p",
]
HARMLESS = [
    "Write-Host 'git push'",
    "git commit -m @'\nDon't\ngit push\nRemove-Item migrations\\a.sql\n'@",
    "# git push\n<# git push #> git status",
    "$text = 'git push'",
    "Get-Content migrations\\a.sql | Select-String 'git push'",
    "Copy-Item migrations\\a.sql backup.sql",
    "Set-Content notes.txt migrations\\a.sql",
    "Remove-Item migrations\\a.sql -WhatIf",
    "Push-Location migrations; Pop-Location; Remove-Item a.sql",
    "(Get-Date).AddMinutes(5); [IO.Path]::GetTempPath()",
    '$env:CI = \'1\'; npm test -- --grep "a `"b`""',
    "switch ($x) { 'a' { git status } default { git log } }",
]
LIST_COMMANDS = """
$found = foreach ($script in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    $problems = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$null, [ref]$problems)
    $commands = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
    @{ problems = $problems.Count; commands = @($commands | ForEach-Object { $_.GetCommandName() }) }
}
ConvertTo-Json @($found) -Depth 3
"""


def test_guards_see_through_powershell(user):
    (user.project / "migrations").mkdir()
    (user.project / "migrations" / "a.sql").touch()
    user.run("rule", "add", "A rule", "--command", "git push", "--path", "migrations/")
    assert [each for each in PUSHES + WRITES + HARMLESS if user.denial(each, tool="PowerShell")] == PUSHES + WRITES
    assert user.denial("cmd //c git push") and user.denial("powershell.exe -c 'Remove-Item migrations\\a.sql'")


def test_a_cmdlet_can_be_guarded_by_its_name_or_its_counterparts(user):
    user.run("rule", "add", "A rule", "--command", "Stop-Service", "--command", "rm -rf")
    assert user.denial("stop-service db", tool="PowerShell") and user.denial("del x -Rec -Fo", tool="PowerShell")
    assert not user.denial("Remove-Item x", tool="PowerShell")


def test_commands_in_use_keep_their_folders_and_hold_no_message(user):
    log = Transcript(user).typed("Test and commit it.")
    for script in [
        "cd C:\\dev\\shop; node --test",
        "Push-Location api; go vet ./...; Pop-Location; (Get-Date).Year",
    ] * 2:
        log.used("PowerShell", {"command": script})
    log.used("PowerShell", {"command": "git commit -m @'\nThe cart's total\n\n- Check every test twice\n'@"})
    commands = user.compact("s1", "Short.").partition("## Commands in use\n")[2].partition("\n<")[0]
    assert sorted(commands.split("\n")) == ["- cd C:/dev/shop; node --test", "- cd api; go vet ./..."]


def test_powershells_own_parser_finds_the_same_commands(user):
    program = shutil.which("pwsh") or pytest.skip("NOT TESTED: PowerShell (pwsh) is missing")
    dice, plain = random.Random(1), PUSHES + WRITES + HARMLESS
    frames = [
        "{}; {}",
        "{}\n{}",
        "try {{ {}\n}} finally {{ {}\n}}",
        "if ($a) {{ {}\n}} elseif ($b) {{ {}\n}}",
        "$x = $({}\n)\n{}",
    ]
    scripts = plain + [dice.choice(frames).format(*dice.sample(plain, 2)) for _ in range(300)]
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env = {**user.env, **quiet, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    command = [program, "-NoProfile", "-Command", LIST_COMMANDS]
    theirs = json.loads(
        subprocess.run(command, input=json.dumps(scripts).encode(), env=env, capture_output=True).stdout
    )

    def name(word):
        return word.lower().replace("\\", "/").rpartition("/")[2].removesuffix(".exe")

    for script, tree in zip(scripts, theirs):
        found = [each.cmdlet or each.words for each in powershell.parse(script)]
        ours = [name(words[0]) for words in found if words[:1] not in ([], ["echo"], ["export"])]
        assert not tree["problems"] and sorted(ours) == sorted(map(name, tree["commands"])), script


def test_no_text_breaks_the_parser():
    dice = random.Random(2)
    pieces = [
        *"{}()'\"`$@&|;,<>#\n =-\\",
        "@'\n",
        "\n'@",
        '@"\n',
        "<#",
        "2>&1",
        "ri ",
        "-Path",
        "start ",
        "ren ",
        "if",
        "x",
    ]
    for _ in range(3000):
        script = "".join(dice.choices(pieces, k=dice.randint(1, 25)))
        assert all(each.source in script for each in powershell.parse(script))
    assert powershell.parse("(" * 100_000 + "{" * 1000) and powershell.parse('"$(' * 5000)


def test_the_sample_of_powershell(user):
    user.run("import", shared("sessions", "small", "claude-powershell-read-as-sh.jsonl"))
    assert {command.shell for command in user.events("command")} == {"powershell"}
