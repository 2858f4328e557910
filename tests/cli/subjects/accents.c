/* Objects, fields and functions whose names are not ASCII. With an argument, one more function writes. */
struct réglages {
    int durée;
    int größe;
} réglages;

int 合計;

static void déjà_vu(void)
{
    réglages.durée = 1;
}

static void ändere(void)
{
    réglages.größe = 2;
    合計 = 3;
}

static void счёт(void)
{
    réglages.durée = 4;
}

int main(int argc, char **argv)
{
    (void)argv;
    déjà_vu();
    ändere();
    if (argc > 1) {
        счёт();
    }
    return 0;
}
