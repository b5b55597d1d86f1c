/* Has more static data than a small guard allows, as old Fortran programs do. */
static volatile char table[500 << 20];

int main(void)
{
    return table[0];
}
