/* Half a second after a Windows program has ended, wineserver kills what is left of its process,
 * and the program's status is lost. The exit handlers of Mesa and LLVM can take that long on a busy
 * machine, so Wine gets this instead, which runs none of them. */

_Noreturn void _exit(int status);

void exit(int status) {
    _exit(status);
}
