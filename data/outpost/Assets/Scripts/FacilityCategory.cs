namespace Outpost
{
    public enum FacilityCategory
    {
        Energy,
        Agriculture,
        Habitat,
        Research,
        Production,
        Decoration,
    }
}
