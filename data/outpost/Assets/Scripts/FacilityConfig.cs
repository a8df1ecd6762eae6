using System.Collections.Generic;
using UnityEngine;

namespace Outpost
{
    /// <summary>One level of one facility. Each level is an asset of its own.</summary>
    [CreateAssetMenu(menuName = "Outpost/Facility")]
    public class FacilityConfig : ScriptableObject
    {
        [Header("Identity")]
        public string facilityId;
        public string displayName;
        [TextArea] public string description;
        public FacilityCategory category;
        public Sprite icon;

        [Header("Construction")]
        public List<ResourceAmount> buildCost = new();
        [Tooltip("In days.")] public float buildTime = 1f;

        [Header("Each day")]
        public List<ResourceAmount> dailyOutput = new();
        public List<ResourceAmount> dailyConsumption = new();

        [Tooltip("Empty at the top level.")] public FacilityConfig upgradeTarget;
        public bool requiresOperator;
    }
}
