@echo off
rem The launcher for Windows without a POSIX shell. The probe gets past the Microsoft Store's stub.
setlocal
set "NoDefaultCurrentDirectoryInExePath=1"
set "state=%CAIRN_HOME%"
if not defined state set "state=%USERPROFILE%\.cairn"
set "origin=known"
set "python="
if exist "%state%\python" for /f "usebackq delims=" %%p in ("%state%\python") do set "python=%%p"
if not defined python goto find
if exist "%python%" goto run

:find
set "origin=found"
set "python="
for %%p in (py python3 python) do call :probe %%p
if defined python goto run
if "%~1"=="hook" exit /b 0
echo Cairn is idle: it needs Python 3.9 or newer on PATH. 1>&2
if "%~1"=="statusline" exit /b 0
exit /b 1

:run
"%python%" -I -S "%~dp0boot.py" %origin% "%state%" %*
if "%~1"=="hook" exit /b 0
if "%~1"=="statusline" exit /b 0
exit /b %errorlevel%

:probe
if defined python exit /b
%1 -I -S -c "import sys, sqlite3; sys.exit(min(sys.hexversion, 0x3090000) != 0x3090000)" <nul >nul 2>nul
if "%errorlevel%"=="0" set "python=%1"
exit /b
