@echo off
rem The launcher for Windows without a POSIX shell. The probe gets past the Microsoft Store's stub.
setlocal
set "NoDefaultCurrentDirectoryInExePath=1"
set "state=%CAIRN_HOME%"
if not defined state set "state=%USERPROFILE%\.cairn"
set "origin=known"
set "python="
if exist "%state%\python" for /f "usebackq delims=" %%p in ("%state%\python") do set "python=%%p"
if exist "%python%" goto run

set "origin=found"
for %%p in (py python3 python) do (
    %%p -I -S -c "import sys, _sqlite3; sys.exit(sys.version_info < (3, 9))" <nul >nul 2>&1 && (
        set "python=%%p"
        goto run
    )
)
if "%~1"=="hook" exit /b 0
echo Cairn is idle: it needs Python 3.9 or newer on PATH. 1>&2
if "%~1"=="statusline" exit /b 0
exit /b 1

:run
"%python%" -I -S "%~dp0boot.py" %origin% "%state%" %*
if "%~1"=="hook" exit /b 0
if "%~1"=="statusline" exit /b 0
exit /b %errorlevel%
